import pytest

import eairl


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("threads", [1, 2])
@pytest.mark.parametrize(
    ("learner", "env", "settings"),
    [
        ("expert", "Pendulum-v1", {"ppo.learning_rate": 1e30}),
        ("expert", "eairl/PointMazeRight-v0", {"ppo.learning_rate": 1e30}),
        ("eairl_plus", "Pendulum-v1", {"discriminator.learning_rate": 1e30}),
        ("eairl", "Pendulum-v1", {"empowerment.learning_rate": 1e30}),
        ("bc", "Pendulum-v1", {"bc.learning_rate": 1e30}),
        ("expert", eairl.EnvRef(id="tests/Clock-v0", kwargs={"breaks_at": 3}), {}),
        ("gail", eairl.EnvRef(id="tests/Clock-v0", kwargs={"breaks_at": 3}), {}),
    ],
)
def test_a_run_that_diverges_stops_with_an_error(learn, users_folder, learner, env, settings, threads):
    with pytest.raises(eairl.DivergedError):
        learn(learner, env, settings, threads=threads)


def test_physics_that_blows_up_stops_with_an_error(users_folder):
    with pytest.raises(eairl.DivergedError, match="became unstable"):
        eairl.evaluate(None, eairl.env_ref("HalfCheetah-v5", world={"motor": 1e12}), 2)


def test_progress_comes_every_round_and_the_curve_stays_bounded(learn):
    seen, settings = [], {"steps": 599, "ppo": {"envs": 1, "rollout": 2, "hidden": []}}
    result = learn("expert", settings=settings, on_progress=lambda now: seen.append((now.steps, now.total_steps)))
    assert seen == [(steps, 600) for steps in range(2, 601, 2)]
    assert len(result.curve) == 200 and result.curve[-1]["steps"] == result.env_steps == 600
