"""The expert of docs/your-data.md, taken from the page itself."""

import re
from pathlib import Path

import gymnasium
import numpy as np
import pytest

import eairl
from eairl.user_modules import import_user_function

PAGE = (Path(__file__).parents[3] / "docs" / "your-data.md").read_text()


@pytest.fixture(autouse=True)
def files_of_the_page(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, code in re.findall(r"```python\n# file: (\S+)\n(.*?)```", PAGE, re.DOTALL):
        Path(name).write_text(code)


def test_a_stable_baselines3_model_acts_as_it_does_behind_its_normaliser():
    from stable_baselines3 import PPO
    from stable_baselines3.common.vec_env import DummyVecEnv, VecNormalize

    normalised = VecNormalize(DummyVecEnv([lambda: gymnasium.make("Pendulum-v1")]))
    model = PPO("MlpPolicy", normalised, n_steps=64, n_epochs=1, seed=0, device="cpu").learn(64)
    model.save("ppo.zip")
    normalised.save("normaliser.pkl")
    (episode,) = eairl.record(import_user_function("my_expert:act"), "Pendulum-v1", 1).episodes

    normalised.training = False
    normalised.seed(episode.seed)
    observation = normalised.reset()
    for recorded in episode.actions[:20]:
        action = model.predict(observation, deterministic=True)[0]
        np.testing.assert_allclose(recorded, action[0], atol=1e-5)
        observation = normalised.step(action)[0]
