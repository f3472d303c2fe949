import numpy as np
import pytest

import eairl


@pytest.fixture
def robot(tmp_path):
    """A started simulator of a world body and whatever follows it, without noise."""

    def make(bodies, rest="", world=None, count=1, **attributes):
        path = tmp_path / "robot.xml"
        path.write_text(f"<mujoco><worldbody>{bodies}</worldbody>{rest}</mujoco>")
        attributes = {"xml": path, "position_noise": 0, "velocity_noise": 0, "frame_skip": 1} | attributes
        simulator = type("Robot", (eairl.MujocoTask,), attributes)().simulator(count, 1, eairl.World(**world or {}))
        simulator.reset(np.arange(count), range(count))
        return simulator

    return make
