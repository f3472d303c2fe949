import numpy as np
import pytest
import torch
import yaml

from eairl import Policy
from eairl.envs import describe_env
from eairl.irl.methods import find_method
from eairl.rewards.network import NetworkReward
from pipeline.artifacts.fingerprints import hash_path
from pipeline.artifacts.runs import POLICY, Description, RunMetrics, write_run
from pipeline.study import load_study

PARAMS = {
    "seeds": [1, 2],
    "expert_seeds": [0],
    "reference_seeds": [0, 1],
    "demonstrations": ["all"],
    "methods": {"eairl": {}, "gail": {}},
    "tasks": {"swing": {"env": "Pendulum-v1"}},
    "targets": {"swing/heavy": {"env": "eairl/HeavyPendulum-v0"}},
    "files": [],
}


def usual_return(run):
    """Against a random −1000, the expert's −200 and the best reference's −500."""
    by_seed = {"expert": {0: -200, 1: -400}, "reference": {0: -700, 1: -500}, "train": {1: -280, 2: -440}}
    return by_seed.get(run.kind, {1: -600, 2: -800})[run.seed] - (80 if run.method == "gail" else 0)


def write_made_up_run(study, run, return_mean):
    layout, method = describe_env(run.env).layout, study.methods.get(run.method)
    rng, has_reward = np.random.default_rng(run.seed), method and find_method(method).learns_reward
    reward = NetworkReward(layout, (4,), layout.observation_names, rng) if has_reward else None
    if reward:
        reward.measure_sensitivity(torch.ones(1, layout.observation_size))
    true_reward = study.tasks[run.task].true_reward
    source = study.folder("train", **vars(run)) / POLICY
    command = {"reference": "expert", "extra_transfer": "transfer"}.get(run.kind, run.kind)
    description = Description(
        command=command,
        env=run.env,
        method=method,
        seed=run.seed,
        settings=run.settings.model_dump(),
        true_reward=true_reward,
        inputs={POLICY: hash_path(source)} if command == "transfer" else {},
    )
    returns = {"return_mean": return_mean, "return_std": 1, "random_return_mean": -1000}
    returns |= {"train": {"demos_return_mean": -360}, "transfer": {"unchanged_return_mean": -900}}.get(command, {})
    returns = returns if true_reward else dict.fromkeys(returns)
    distance = 0.25 * run.seed if run.kind == "train" else None
    metrics = RunMetrics(
        **returns, episodes=20, env_steps=300, length_mean=200, state_distance=distance, policy_entropy=1
    )
    curve = [{"steps": 100, "return_mean": None}]
    curve += [{"steps": n, "return_mean": returns["return_mean"], "state_distance": distance} for n in (200, 300)]
    write_run(run.folder, description, metrics, curve, Policy(layout, (4,), rng), reward)


@pytest.fixture
def planned(tmp_path):
    """Writes params.yaml with some keys changed, and gives its study."""

    def plan(**changes):
        (tmp_path / "params.yaml").write_text(yaml.safe_dump(PARAMS | changes, sort_keys=False))
        return load_study(tmp_path)

    return plan


@pytest.fixture
def finished(planned):
    """As `planned`, with a made-up run in every folder."""

    def finish(returns=usual_return, **changes):
        study = planned(**changes)
        for run in study.runs:
            write_made_up_run(study, run, returns(run))
        return study

    return finish
