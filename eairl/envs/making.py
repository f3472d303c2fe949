"""Building the environment that an `EnvRef` names, on the batched path where there is one."""

from contextlib import closing
from dataclasses import dataclass
from typing import Any

import gymnasium
import numpy as np

from eairl.envs.batch import BatchEnv
from eairl.envs.gymnasium_simulator import GymnasiumSimulator
from eairl.envs.layout import Layout
from eairl.envs.mujoco_profiler import stop_profiler
from eairl.envs.quiet import quiet_loading
from eairl.envs.reference import EnvRef, env_ref
from eairl.envs.registry import TASKS
from eairl.envs.task import Task
from eairl.envs.world import World
from eairl.errors import EairlError


@dataclass(frozen=True)
class EnvInfo:
    observation_space: gymnasium.Space
    action_space: gymnasium.Space
    layout: Layout
    horizon: int


def batched_task(env: EnvRef) -> Task | None:
    """Keyword arguments belong to Gymnasium's own class, so any but the time limit leave the batched path."""
    return None if env.kwargs.keys() - {"max_episode_steps"} else TASKS.get(env.id)


def make_batch(env: str | EnvRef, count: int, rng: np.random.Generator | None = None, threads: int = 1) -> BatchEnv:
    """`count` copies, not yet reset. `rng` draws the starts of episodes that are given no seed."""
    ref = env_ref(env)
    if task := batched_task(ref):
        simulator = task.simulator(count, threads, ref.world)
    else:
        simulator = GymnasiumSimulator(lambda: make_env(ref), ref, count, threads)
    return BatchEnv(simulator, ref.horizon(), rng or np.random.default_rng(0))


def describe_env(env: str | EnvRef) -> EnvInfo:
    with closing(make_batch(env, 1)) as batch:
        return EnvInfo(batch.simulator.observation_space, batch.simulator.action_space, batch.layout, batch.horizon)


def has_true_reward(env: EnvRef) -> bool:
    return env.id not in TASKS or TASKS[env.id].has_reward


def require_true_reward(env: EnvRef) -> None:
    if not has_true_reward(env):
        raise EairlError(f"{env.id} has no reward to train an expert on. Give its task a reward method, or use train.")


def make_env(env: str | EnvRef, **kwargs: Any) -> gymnasium.Env:
    """`gymnasium.make`, with the reference's keyword arguments and changed world."""
    ref = env_ref(env)
    spec = ref.spec()
    kwargs = {**ref.kwargs, "max_episode_steps": ref.horizon(), **kwargs}
    if batched_task(ref):
        spec = gymnasium.envs.registration.EnvSpec(ref.id, "eairl.envs.single:TaskEnv", kwargs={"task": ref.id})
    is_task = spec.entry_point == "eairl.envs.single:TaskEnv"
    if is_task:
        kwargs["world"] = ref.world.model_dump(exclude_defaults=True)
    try:
        with quiet_loading():
            made = gymnasium.make(spec, **{"disable_env_checker": True, **kwargs})
    except Exception as error:
        if isinstance(error, EairlError):
            raise
        reason = str(error).partition(" was raised from the environment creator")[0]
        raise EairlError(f"Cannot make {ref.id}: {type(error).__name__}: {reason}") from error
    if ref.world.changes() and not is_task:
        _change_world(made.unwrapped, ref)
    stop_profiler()
    return made


def _change_world(made: gymnasium.Env, env: EnvRef) -> None:
    from gymnasium.envs.mujoco import MujocoEnv

    from eairl.envs.changes.gymnasium_env import change_world

    if not isinstance(made, MujocoEnv):
        return env.world.refuse_changes_beyond((), env.id)
    env.world.refuse_changes_beyond(World.model_fields.keys() - {"walls"}, env.id)
    change_world(made, env.world, env.id)
