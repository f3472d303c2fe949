import itertools

import mujoco
import numpy as np
import pytest

from eairl.envs import env_ref, make_batch

BALL = "<mujoco><worldbody><body><freejoint/><geom size='1'/></body></worldbody></mujoco>"


@pytest.fixture(autouse=True)
def _as_after_import():
    mujoco.set_mjcb_time(None)
    yield
    mujoco.set_mjcb_time(None)


def is_profiling():
    model = mujoco.MjModel.from_xml_string(BALL)
    data = mujoco.MjData(model)
    mujoco.mj_step(model, data, 100)
    return data.timer[mujoco.mjtTimer.mjTIMER_STEP].duration > 0


@pytest.mark.parametrize("kwargs", [{}, {"reset_noise_scale": 0.01}], ids=["batched", "gymnasium"])
def test_physics_is_stepped_without_the_profiler_and_comes_out_the_same(kwargs):
    def stepped(batch):
        batch.reset([1, 2])
        for _ in range(10):
            batch.step(np.full((2, 3), 0.3, np.float32))
        return batch.simulator.observe()

    assert is_profiling()
    batch = make_batch(env_ref("Hopper-v5", kwargs), 2)
    assert not is_profiling()
    without = stepped(batch)
    mujoco.set_mjcb_time(None)
    np.testing.assert_array_equal(stepped(batch), without)


def test_a_users_own_clock_stays():
    ticks = itertools.count()
    mujoco.set_mjcb_time(lambda: next(ticks))
    make_batch(env_ref("Hopper-v5", {"reset_noise_scale": 0.01}), 1)
    assert is_profiling()
