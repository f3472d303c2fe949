"""The tasks on the batched path, by Gymnasium id, and what else is known of an id."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, SupportsFloat

import gymnasium

from eairl.envs.ant import DISABLED_LEGS, Ant, CirclingAnt
from eairl.envs.budgets import BUDGETS, Budgets
from eairl.envs.maze import PointMaze
from eairl.envs.pendulum import Pendulum
from eairl.envs.stock import HalfCheetah, Hopper, StockAnt, Swimmer, Walker2d
from eairl.envs.suite import arms, cheetahs, points
from eairl.envs.task import Task
from eairl.envs.world import World
from eairl.errors import EairlError

if TYPE_CHECKING:
    from eairl.demos.data import Episode

TASKS: dict[str, Task] = {
    "Pendulum-v1": Pendulum(),
    "HalfCheetah-v5": HalfCheetah(),
    "Swimmer-v5": Swimmer(),
    "Hopper-v5": Hopper(),
    "Walker2d-v5": Walker2d(),
    "Ant-v5": StockAnt(),
}

Success = Callable[["Episode"], SupportsFloat]
"""How well one whole episode went, by the user's own measure: true or false, or a number."""

NAMES: dict[str, tuple[Sequence[str], Sequence[str]]] = {}  # of observation columns, and of action columns
SUCCESS: dict[str, Success] = {}


def register_task(
    env_id: str,
    task: Task | None = None,
    *,
    budgets: Budgets | None = None,
    observation_names: Sequence[str] = (),
    action_names: Sequence[str] = (),
    success: Success | None = None,
) -> None:
    """Put `task` on the batched path, and make `gymnasium.make(env_id)` build it.

    Without a task, `env_id` must be registered already, and gains only what the other arguments give.
    """
    if task is None and env_id not in gymnasium.registry:
        raise EairlError(f"{env_id} is not registered. Give register_task a task, or call gymnasium.register first.")
    if task is not None and not isinstance(task, Task):
        raise EairlError(f"register_task takes an instance of a MujocoTask, such as MyTask(), not {task!r}.")
    if budgets is not None and not isinstance(budgets, Budgets):
        raise EairlError("budgets must be an eairl.Budgets, such as Budgets(rl={'steps': 500_000}).")
    if success is not None and not callable(success):
        raise EairlError(f"success must be a function of an episode, not {success!r}.")
    if (observation_names or action_names) and (task or env_id in TASKS):
        raise EairlError(f"{env_id} is a batched task, which names its own columns. Override its observation_names.")
    if task is not None:
        TASKS[env_id] = task
        gymnasium.register(env_id, "eairl.envs.single:TaskEnv", max_episode_steps=task.horizon, kwargs={"task": env_id})
    if budgets is not None:
        BUDGETS[env_id] = budgets
    if observation_names or action_names:
        NAMES[env_id] = observation_names, action_names
    if success is not None:
        SUCCESS[env_id] = success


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
