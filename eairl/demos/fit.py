"""Whether demonstrations can be learned from in an environment."""

from dataclasses import replace
from typing import Any

from gymnasium import spaces

from eairl.demos.bounds import BoundsTally
from eairl.demos.data import Demos
from eairl.demos.faults import require_sound
from eairl.envs import EnvInfo, EnvRef, Layout, env_ref
from eairl.errors import EairlError


def require_usable(demos: Demos, info: EnvInfo, env: str | EnvRef) -> None:
    require_spaces_fit(demos, info, env_ref(env).id)
    discrete = info.layout.discrete and demos.actions_known
    require_sound(replace(demos, action_space=info.action_space) if discrete else demos)
    actions, observations = tallies(info, demos.provenance)
    for episode in demos.episodes:
        if demos.actions_known:
            actions.add(episode.actions)
        observations.add(episode.observations)
    if fault := actions.scale_fault() or observations.scale_fault():
        raise EairlError(fault)


def require_spaces_fit(within: Any, info: EnvInfo, env: str) -> None:
    """`within` has the demonstrations' two spaces."""
    observed, acted = within.observation_space, within.action_space
    if not within.actions_known:
        acted = info.action_space
    elif isinstance(acted, spaces.Discrete) and info.layout.discrete and acted.n < info.layout.action_size:
        acted = info.action_space  # a space guessed from data lacks the choices that were never made
    Layout.of(observed, acted).require_fit(info.layout, "these demonstrations", env)
    wanted = info.observation_space
    if isinstance(observed, spaces.Dict) and isinstance(wanted, spaces.Dict) and list(observed) != list(wanted):
        raise EairlError(
            f"The demonstrations observe {list(observed)}, and {env} observes {list(wanted)}. "
            f"Convert them with `eairl ingest --env`, or name the environment that matches."
        )


def tallies(bounds: Any, provenance: dict[str, Any]) -> tuple[BoundsTally, BoundsTally]:
    """For actions and observations. A recording is on its environment's scale, whatever bounds that declares."""
    recorded = provenance.get("source") == "record"
    observed = spaces.Space() if recorded else bounds.observation_space
    return BoundsTally("actions", bounds.action_space), BoundsTally("observations", observed)
