"""Whether demonstrations can be learned from in an environment."""

import math
from dataclasses import replace
from typing import Any

from gymnasium import spaces

from eairl.demos.bounds import BoundsTally
from eairl.demos.data import Demos
from eairl.demos.faults import require_sound
from eairl.demos.mismatch import SAMPLED_STEPS, StepComparison
from eairl.demos.nested import width
from eairl.demos.one_step import Physics
from eairl.demos.sampling import sample_steps
from eairl.demos.stored_env import is_registered
from eairl.envs import EnvInfo, EnvRef, Layout, World, env_ref
from eairl.errors import EairlError

RATE_TOLERANCE = 0.05


def require_usable(demos: Demos, info: EnvInfo, env: str | EnvRef) -> None:
    ref = env_ref(env)
    require_spaces_fit(demos, info, ref.id)
    require_sound(
        replace(demos, action_space=info.action_space) if info.layout.discrete and demos.actions_known else demos
    )
    require_in_scale(demos, info)
    if fault := simulator_fault(demos, Physics(ref, info)):
        raise EairlError(fault)


def require_in_scale(demos: Demos, info: EnvInfo) -> None:
    actions, observations = tallies(info, demos.provenance)
    for episode in demos.episodes:
        if demos.actions_known:
            actions.add(episode.actions)
        observations.add(episode.observations)
    if fault := actions.scale_fault() or observations.scale_fault():
        raise EairlError(fault)


def simulator_fault(demos: Demos, physics: Physics) -> str | None:
    """Demonstrations may be learned from in a changed world, so it is enough that they fit their own."""
    steps, env = sample_steps(demos.episodes, SAMPLED_STEPS), physics.env
    if steps is None or steps.states.shape[1] != width(physics.info.observation_space):
        return None
    comparison = StepComparison(steps, physics, demos.actions_known)
    if (fault := _stated_fault(demos, physics)) and not comparison.reproduced:
        return fault
    other_causes = demos.provenance.get("source") != "record"
    if demos.provenance.get("other_physics") or not (cause := comparison.fault(other_causes)):
        return None
    own = demos.env if demos.env and is_registered(demos.env) else env.model_copy(update={"world": World()})
    if own != env and (theirs := Physics(own)).info.layout.action_size == physics.info.layout.action_size:
        same_size = width(theirs.info.observation_space) == steps.states.shape[1]
        if same_size and not StepComparison(steps, theirs, demos.actions_known).fault(other_causes):
            return None
    return (
        f"The demonstrations do not move as {env.id} does: {cause}.\nMend the data or the environment. If they come "
        "from another robot or world, convert them with `eairl ingest --other-physics`."
    )


def _stated_fault(demos: Demos, physics: Physics) -> str | None:
    """What the demonstrations say of themselves that does not suit the environment."""
    env, stated = physics.env, demos.provenance.get("step_seconds")
    if (wrappers := demos.provenance.get("wrappers")) and demos.env and demos.env.id == env.id:
        return (
            f"The demonstrations were recorded behind {', '.join(map(str, wrappers))}, which {env.id} lacks. Register "
            "the wrapped environment and name it with --env. `eairl ingest` undoes RescaleAction."
        )
    if stated and physics.step_seconds and not math.isclose(stated, physics.step_seconds, rel_tol=RATE_TOLERANCE):
        return (
            f"The demonstrations were logged at a rate of {1 / stated:.4g} Hz, and {env.id} steps at "
            f"{1 / physics.step_seconds:.4g} Hz. Convert them with `eairl ingest --env`, which resamples where it can."
        )
    return None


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
