"""Some steps of the demonstrations as plain columns, and the linear trend that they follow."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from eairl.demos.data import Episode
from eairl.demos.nested import columns, take

_MAX_COLUMNS = 300


class Steps(NamedTuple):
    previous: np.ndarray  # at an episode's first step, its state again
    states: np.ndarray
    successors: np.ndarray
    actions: np.ndarray
    next_actions: np.ndarray  # at an episode's last step, its action again
    places: np.ndarray  # (rows, 2): the episode and the step

    def first(self, count: int) -> Steps:
        return Steps(*(part[:count] for part in self))


def steps_at(episodes: Sequence[Episode], places: np.ndarray) -> Steps:
    order = np.argsort(places[:, 0], kind="stable")
    numbers, firsts = np.unique(places[order, 0], return_index=True)
    blocks = []
    for number, steps in zip(numbers, np.split(places[order, 1], firsts[1:]), strict=True):
        episode = episodes[number]
        around = columns(take(episode.observations, np.concatenate([(steps - 1).clip(0), steps, steps + 1])))
        actions = episode.actions[steps], episode.actions[(steps + 1).clip(max=len(episode) - 1)]
        blocks.append((*around.astype(float).reshape(3, len(steps), -1), *actions))
    back = np.argsort(order)
    return Steps(*(np.concatenate(part)[back] for part in zip(*blocks, strict=True)), places)  # type: ignore[call-arg]


def sample_steps(episodes: Sequence[Episode], count: int) -> Steps | None:
    """Up to `count` steps whose successors are known, in a fixed random order. None if there are none."""
    ends = np.cumsum([len(episode) - episode.final_estimated for episode in episodes])
    if not ends[-1]:
        return None
    chosen = np.random.default_rng(0).choice(ends[-1], min(count, ends[-1]), replace=False)
    numbers = np.searchsorted(ends, chosen, "right")
    return steps_at(episodes, np.stack([numbers, chosen - np.append(0, ends)[numbers]], axis=1))


def trend(known: Steps, wanted: Steps) -> np.ndarray:
    """The successors in `wanted`, by a linear fit to `known` on the state, its last change and the action."""
    if known.states.shape[1] > _MAX_COLUMNS:
        return wanted.states.copy()
    choices = np.unique(known.actions)[:_MAX_COLUMNS] if known.actions.dtype.kind in "iu" else None

    def inputs(steps: Steps) -> np.ndarray:
        actions = columns(steps.actions)
        actions = actions if choices is None or actions.shape[1] > 1 else actions == choices
        return np.hstack([steps.states, steps.states - steps.previous, actions])

    given, changes = inputs(known), known.successors - known.states
    centre, spread = given.mean(axis=0), given.std(axis=0)
    spread[spread < 1e-9] = np.inf
    weights = np.linalg.lstsq((given - centre) / spread, changes - changes.mean(axis=0), rcond=1e-5)[0]
    change = (inputs(wanted) - centre) / spread @ weights + changes.mean(axis=0)
    low, high = changes.min(axis=0), changes.max(axis=0)
    return wanted.states + change.clip(low - (high - low) / 2, high + (high - low) / 2)
