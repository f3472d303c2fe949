"""A stopped run carries on from its checkpoint."""

import pytest

import eairl
from eairl.checkpoint import Checkpoint, DamagedCheckpointError
from eairl.irl.methods import METHODS


class StoppedError(Exception):
    pass


@pytest.fixture
def resumed(learn, tmp_path):
    """Keeps `rounds` rounds of a run, which then carries on at another thread count."""

    def run(*arguments, rounds=2, meanwhile=lambda path: None):
        path, seen = tmp_path / f"checkpoint-{rounds}", []

        def watch(progress):
            seen.append(progress.steps)
            if len(seen) == rounds + 1:
                raise StoppedError

        with pytest.raises(StoppedError):
            learn(*arguments, threads=2, on_progress=watch, checkpoint=Checkpoint(path, every_seconds=0))
        meanwhile(path)
        result = learn(*arguments, on_progress=watch, checkpoint=Checkpoint(path))
        assert seen[rounds + 1] == seen[rounds], "It did not carry on from where it was."
        return result

    return run


def short(name):
    return eairl.env_ref(name, {"max_episode_steps": 20})


@pytest.mark.parametrize(
    ("learner", "env"),
    [
        *((method, "Pendulum-v1") for method in METHODS),
        *(("expert", env) for env in ("eairl/PointMazeLeft-v0", "eairl/Ant-v0", "Hopper-v5", "Ant-v5")),
    ],
)
def test_it_ends_as_an_unbroken_run_does(learn, resumed, saved_bytes, learner, env):
    whole, broken = learn(learner, short(env)), resumed(learner, short(env))
    assert saved_bytes(broken) == saved_bytes(whole)
    assert broken.curve == whole.curve


@pytest.mark.parametrize("rounds", [3, 5, 9, 13])
def test_so_does_a_transfer_stopped_in_a_trial_while_scouting_or_after_the_choice(
    learn, resumed, saved_bytes, pendulum_reward, rounds
):
    arguments = (
        pendulum_reward,
        short("Pendulum-v1"),
        {"steps": 1024, "search": {"restarts": 1, "scouts": 2, "trial": 0.5}},
    )
    whole, broken = learn(*arguments), resumed(*arguments, rounds=rounds)
    assert saved_bytes(broken) == saved_bytes(whole)
    assert broken.curve == whole.curve


def test_off_the_batched_path_episodes_start_again_and_learning_is_kept(learn, resumed):
    arguments = ("gail", "CartPole-v1", {"ppo.envs": 8, "ppo.rollout": 16})
    whole, broken = learn(*arguments), resumed(*arguments)
    assert broken.curve[:2] == whole.curve[:2]
    assert broken.policy.standardiser.count == broken.env_steps == whole.env_steps


def test_an_episode_that_starts_again_does_not_keep_its_return_so_far(resumed):
    env = eairl.env_ref("CartPole-v1", {"max_episode_steps": 5})  # too short to fall
    result = resumed("expert", env, {"steps": 48, "ppo.envs": 2, "ppo.rollout": 4})
    assert {row["return_mean"] for row in result.curve} == {None, 5}


@pytest.mark.parametrize("damage", [lambda saved: saved[:-9], lambda saved: saved[:-1] + bytes([saved[-1] ^ 1])])
def test_a_damaged_checkpoint_is_named(resumed, damage):
    with pytest.raises(DamagedCheckpointError, match=r"is damaged\. Delete it"):
        resumed("expert", meanwhile=lambda path: path.write_bytes(damage(path.read_bytes())))
