"""Faults in an episode's arrays, each named by its episode and step."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from gymnasium import spaces

from eairl.demos.data import Demos, Episode
from eairl.demos.nested import each, leaves
from eairl.errors import EairlError


def require_sound(demos: Demos) -> None:
    if not demos.episodes:
        raise EairlError("The demonstrations hold no episodes. Record or ingest some first.")
    for index, episode in enumerate(demos.episodes):
        sizes = shape_faults(index, episode.observations, episode.actions, [episode.rewards], demos)
        refuse(next(sizes, None) or next(value_faults(index, episode, demos), None))


def refuse(fault: str | None) -> None:
    if fault:
        raise EairlError(f"{fault} Mend or remove that episode in the source.")


def shape_faults(index: int, observations: Any, actions: Any, per_step: list[Any], within: Any) -> Iterator[str]:
    """Needs only each array's `shape`, so it can run before they are read. `within` has the two spaces."""
    steps = actions.shape[0] if actions.shape else 0
    if steps == 0:
        yield f"Episode {index} has no steps."
        return
    for name, space, array in _with_spaces(observations, actions, within):
        rows = steps + (name == "observation")
        if array.shape[1:] != space.shape or not array.shape:
            yield f"Episode {index} has {name}s of shape {array.shape[1:]}, where its space has {space.shape}."
        elif array.shape[0] != rows:
            found = array.shape[0]
            yield (
                f"Episode {index}, step {max(min(found, rows) - 1, 0)}: {found} observations for {steps} actions, "
                f"{abs(found - rows)} too {'few' if found < rows else 'many'}. Each step needs its successor."
            )
    for array in per_step:
        if array.shape != (steps,):
            yield f"Episode {index} has {steps} actions, but rewards or end flags of shape {array.shape}."


def value_faults(
    index: int, episode: Episode, within: Any, first_step: int = 0, where: Callable[[int], str] | None = None
) -> Iterator[str]:
    """`where` gives a step's row in the source."""
    checked = _with_spaces(episode.observations, episode.actions, within)
    if not np.isnan(episode.rewards).all():  # all NaN means unknown
        checked.append(("reward", None, episode.rewards))
    for name, space, values in checked:
        if fault := _first_bad_value(space, values):
            row = f" ({where(min(fault[0], len(episode) - 1))})" if where else ""
            yield f"Episode {index}, step {first_step + fault[0]}: the {name} {fault[1]}{row}."


def _with_spaces(observations: Any, actions: Any, within: Any) -> list[tuple[str, Any, Any]]:
    pairs = leaves(each(lambda space, array: [space, array], within.observation_space, observations))
    return [*(("observation", space, array) for space, array in pairs), ("action", within.action_space, actions)]


def _first_bad_value(space: spaces.Space | None, values: np.ndarray) -> tuple[int, str] | None:
    """The first row that is not finite, or is no choice of a discrete space, and what is wrong with it."""
    good = np.isfinite(values)
    if isinstance(space, spaces.Discrete | spaces.MultiDiscrete):
        choices = space.n if isinstance(space, spaces.Discrete) else space.nvec
        good &= (values >= space.start) & (values < space.start + choices) & (values == np.round(values))
    if good.all():
        return None
    position = int(good.argmin())
    value, (row, column) = values.flat[position], divmod(position, values[0].size)
    where = f" in column {column}" if values[0].size > 1 else ""
    if np.isfinite(value):
        return row, f"{value:g} is not among the choices of {space}"
    return row, f"is {'NaN' if np.isnan(value) else 'infinite'}{where}"
