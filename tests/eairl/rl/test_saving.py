import json
import subprocess
import sys

import numpy as np
import pytest

from eairl import EairlError, Policy, Reward
from eairl.files import read_tensors, write_tensors

READER = """
import sys, numpy as np, eairl
assert not {"torch", "mujoco"} & set(sys.modules)
observations, actions = np.load("observations.npy"), np.load("actions.npy")
reward, policy = eairl.Reward.load("."), eairl.Policy.load(".")
print([reward.values(observations, actions).tolist(), policy.act(observations).tolist()])
"""


def test_a_saved_reward_and_policy_give_the_same_values_in_a_new_process(learn, demos_of, tmp_path):
    result, episode = learn("eairl"), demos_of("Pendulum-v1").episodes[0]
    result.reward.save(tmp_path / "reward.safetensors")
    result.policy.save(tmp_path / "policy.safetensors")
    np.save(tmp_path / "observations.npy", observations := episode.observations[:-1])
    np.save(tmp_path / "actions.npy", episode.actions)
    values, actions = json.loads(subprocess.check_output([sys.executable, "-c", READER], cwd=tmp_path))
    assert values == result.reward.values(observations, episode.actions).tolist() and np.std(values) > 0
    assert actions == result.policy.act(observations).tolist()


def rewrite(path, tensors=None, **description):
    old_tensors, old_description = read_tensors(path, "reward")
    write_tensors(path, "reward", old_tensors | (tensors or {}), old_description | description)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda path: path.unlink(), "There is no reward file"),
        (lambda path: path.write_bytes(path.read_bytes()[:-9]), "is damaged"),
        (lambda path: path.write_text("a,b\n1,2\n"), "is not an eairl reward"),
        (lambda path: Policy(Reward.load(path).layout, []).save(path), "holds a 'policy', not a reward"),
        (lambda path: path.write_bytes(path.read_bytes().replace(b'format\\": 1', b'format\\": 2')), "newer eairl"),
        (lambda path: rewrite(path, hidden=[5]), "do not match its description"),
        (lambda path: rewrite(path, hidden=[10**9]), "do not match its description"),
        (lambda path: rewrite(path, options={"inputs": ["height"]}), "do not match its description"),
        (lambda path: rewrite(path, {"absorbing": np.float32("nan")}), "NaN or infinite"),
    ],
)
def test_a_damaged_or_wrong_file_is_named(pendulum_reward, tmp_path, damage, message):
    pendulum_reward.save(path := tmp_path / "reward.safetensors")
    damage(path)
    with pytest.raises(EairlError, match=message):
        Reward.load(path)
