"""Which environment a command works in."""

from typing import Any

from eairl.demos.stored_env import unsafe_arguments
from eairl.envs import EnvRef, env_ref
from eairl.errors import EairlError
from eairl.settings import Overrides, Settings, merge
from pipeline.artifacts.loading import import_recorded


def split_settings(
    named: str | EnvRef | None, stored: EnvRef | None, settings: Overrides | Settings | None
) -> tuple[EnvRef, Any]:
    """The environment with the `env.*` and `world.*` of `settings` applied, and the rest of `settings`.

    It is the one that the user `named`, or else the one `stored` in the command's input.
    """
    rest = {} if isinstance(settings, Settings) else merge(settings or {})
    kwargs, world = rest.pop("env", {}), rest.pop("world", {})
    if not isinstance(kwargs, dict) or not isinstance(world, dict):
        raise EairlError("env and world need a key, as in env.g=5 or world.mass=2. To change the id, use --env.")
    if isinstance(named, str) and (module := named.rpartition(":")[0]):
        import_recorded(module)
    env = stored if named is None else env_ref(named)
    if env is None:
        raise EairlError("The input does not name its environment. Give it with --env.")
    # Naming the module is the only way to reach a user's environment again, so it must not drop the stored arguments.
    if isinstance(named, str) and ":" in named and stored is not None and stored.id == env.id:
        env, named = stored, None
    if named is None and (unsafe := [key for key in unsafe_arguments(env) if key not in kwargs]):
        raise EairlError(
            f"The input gives {env.id} {unsafe[0]}={env.kwargs[unsafe[0]]!r}, which a file may not choose.\n"
            f"If you trust it, give it yourself with --set env.{unsafe[0]}=VALUE."
        )
    return env_ref(env, kwargs, world), settings if isinstance(settings, Settings) else rest


def choose_env(named: str | EnvRef | None, stored: EnvRef | None, settings: Overrides | None) -> EnvRef:
    """As `split_settings`, for a command that learns nothing."""
    env, rest = split_settings(named, stored, settings)
    if rest:
        raise EairlError(f"Nothing is learned here, so {next(iter(rest))!r} cannot be set. Only env.* and world.* can.")
    return env
