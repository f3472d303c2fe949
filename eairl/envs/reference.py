"""Naming an environment: an id, keyword arguments and a changed world."""

from typing import Any

import gymnasium

from eairl.envs.world import World
from eairl.errors import EairlError, unknown
from eairl.settings import Overrides, Settings, merge, resolve
from eairl.user_modules import import_user_module

DEFAULT_HORIZON = 1000  # for an environment registered without a time limit


class EnvRef(Settings):
    """Plain data, as datasets and runs store it. Its id resolves only against what is already registered."""

    id: str
    kwargs: dict[str, Any] = {}  # noqa: RUF012
    world: World = World()

    def spec(self) -> gymnasium.envs.registration.EnvSpec:
        if self.id not in gymnasium.registry:
            error = unknown("environment", self.id, gymnasium.registry)
            raise EairlError(f"{error}\nAn environment of your own is named as module:EnvId.")
        return gymnasium.registry[self.id]

    def horizon(self) -> int:
        horizon = self.kwargs.get("max_episode_steps", self.spec().max_episode_steps or DEFAULT_HORIZON)
        if not isinstance(horizon, int) or horizon < 1:
            raise EairlError(f"max_episode_steps must be a whole number above 0, not {horizon!r}.")
        return horizon


def env_ref(env: str | EnvRef, kwargs: Overrides | None = None, world: World | Overrides | None = None) -> EnvRef:
    """The environment that a *user* named: `EnvId`, or `module:EnvId`, which imports the module.

    Text from a file must arrive as an `EnvRef`, which imports nothing.
    """
    if isinstance(env, str):
        module, _, env_id = env.rpartition(":")
        if module:
            import_user_module(module)
        env = EnvRef(id=env_id)
    env.spec()
    changes = world.model_dump(exclude_defaults=True) if isinstance(world, World) else world or {}
    return resolve(EnvRef, env, {"kwargs": merge(kwargs or {}), "world": changes})
