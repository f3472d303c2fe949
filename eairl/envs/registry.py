"""The tasks on the batched path, by Gymnasium id."""

import gymnasium

from eairl.envs.ant import DISABLED_LEGS, Ant, CirclingAnt
from eairl.envs.maze import PointMaze
from eairl.envs.pendulum import Pendulum
from eairl.envs.stock import HalfCheetah, Hopper, StockAnt, Swimmer, Walker2d
from eairl.envs.suite import arms, cheetahs, points
from eairl.envs.task import Task
from eairl.envs.world import World

TASKS: dict[str, Task] = {
    "Pendulum-v1": Pendulum(),
    "HalfCheetah-v5": HalfCheetah(),
    "Swimmer-v5": Swimmer(),
    "Hopper-v5": Hopper(),
    "Walker2d-v5": Walker2d(),
    "Ant-v5": StockAnt(),
}


def register_task(env_id: str, task: Task) -> None:
    """Put `task` on the batched path, and make `gymnasium.make(env_id)` build it."""
    TASKS[env_id] = task
    gymnasium.register(env_id, "eairl.envs.single:TaskEnv", max_episode_steps=task.horizon, kwargs={"task": env_id})


register_task("eairl/Ant-v0", Ant())
register_task("eairl/DisabledAnt-v0", Ant(DISABLED_LEGS))
register_task("eairl/CirclingAnt-v1", CirclingAnt())
register_task("eairl/DisabledCirclingAnt-v1", CirclingAnt(World(length={"*_[34]": 0.7}, motor={"*_[34]": 0.3})))
register_task("eairl/PointMazeRight-v0", PointMaze(World(walls=((0.2, 0.3, 0.6, 0.3),))))
register_task("eairl/PointMazeLeft-v0", PointMaze(World(walls=((-0.1, 0.3, 0.4, 0.3),))))
register_task("eairl/HeavyPendulum-v0", Pendulum(World(mass=2.0)))
register_task("eairl/DisabledHalfCheetah-v0", HalfCheetah(World(motor={"bthigh": 0.0, "bshin": 0.0})))
register_task("eairl/Reach-v0", arms.Reach())
register_task("eairl/Arm-v0", arms.Arm())
register_task("eairl/Push-v0", points.Push())
register_task("eairl/Course-v0", points.Course())
register_task("eairl/Ring-v0", points.Ring())
register_task("eairl/CrouchingCheetah-v0", cheetahs.Crouch())
register_task("eairl/CommandedCheetah-v0", cheetahs.Command())
gymnasium.register("eairl/ReversedCar-v0", "eairl.envs.suite.car:ReversedCar", max_episode_steps=999)
