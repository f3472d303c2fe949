"""Each episode's last step: its final observation where the log lacks it, and whether it was a true end."""

import itertools
from collections import Counter
from dataclasses import replace
from typing import Any

import numpy as np
from gymnasium import spaces

from eairl.demos import joins
from eairl.demos.data import Demos, Episode
from eairl.demos.mismatch import SAMPLED_STEPS, StepComparison
from eairl.demos.nested import columns, each, from_columns, take
from eairl.demos.one_step import Physics, Simulated
from eairl.demos.outside.found import End, Found
from eairl.demos.reading import timeouts_note
from eairl.demos.sampling import Steps, sample_steps, steps_at, trend
from eairl.errors import EairlError

_SEARCHED_STEPS, _SIMULATED_JUMPS = 100_000, 500


def ending_on_the_next_start(found: list[Found]) -> np.ndarray:
    """The episodes whose final observation an automatic reset may have overwritten."""
    same, moved = np.zeros((2, len(found)), bool)
    for index, (ending, starting) in enumerate(itertools.pairwise(found)):
        if not ending.final_missing:
            last, first = (
                columns(take(ending.observations, slice(-2, None))),
                columns(take(starting.observations, slice(1)))[0],
            )
            same[index], moved[index] = np.array_equal(last[-1], first), joins.ends_on_next_start(last, first)
    return same if len(found) > 3 and same[:-1].all() else moved


def without_false_finals(episodes: list[Episode], suspects: np.ndarray) -> list[Episode]:
    """Suspects whose last steps are like any other are one long run, cut into episodes."""
    if not suspects.any():
        return episodes
    known = sample_steps([replace(episode, final_estimated=True) for episode in episodes], SAMPLED_STEPS)
    if known is not None:
        last, changes = _last_steps(episodes, np.arange(len(episodes))), known.successors - known.states
        low, high = changes.min(axis=0), changes.max(axis=0)
        unusual = (abs(last.successors - last.states - (low + high) / 2) > 0.75 * (high - low) + 1e-9).any(axis=1)
        if unusual[suspects].mean() < 0.5:
            return episodes
        if 2 * suspects.sum() >= len(episodes):  # then the same befell an episode that no other follows
            suspects = suspects | unusual
    return [
        replace(episode, final_estimated=True) if suspect else episode
        for episode, suspect in zip(episodes, suspects, strict=True)
    ]


def _last_steps(episodes: list[Episode], numbers: np.ndarray) -> Steps:
    return steps_at(episodes, np.array([(number, len(episodes[number]) - 1) for number in numbers]))


def require_no_joins(episodes: list[Episode], found: list[Found], physics: Physics) -> None:
    """For a log that `physics` reproduces: a step that lands on a start, and that it cannot explain, is a restart."""
    searched = int(np.searchsorted(np.cumsum([len(episode) for episode in episodes]), _SEARCHED_STEPS)) + 1
    places = [
        np.stack(
            np.broadcast_arrays(number, np.arange(min(len(episode) - episode.final_estimated, _SEARCHED_STEPS))), axis=1
        )
        for number, episode in enumerate(episodes[:searched])
        if found[number].where
    ]
    if not sum(map(len, places)):
        return
    steps = steps_at(episodes, np.concatenate(places))
    transitions = steps.states, columns(steps.actions), steps.successors
    detector = joins.JumpDetector.fitted(*transitions)
    surprise = detector.surprise(*transitions) if detector else np.full(len(steps.states), np.inf)
    suspects = np.flatnonzero(joins.is_join(surprise, steps.successors, joins.Starts(physics.starts, steps.states)))
    suspects = np.sort(suspects[np.argsort(-surprise[suspects], kind="stable")[:_SIMULATED_JUMPS]])
    if not len(suspects):
        return
    states, actions, successors = steps.states[suspects], steps.actions[suspects], steps.successors[suspects]
    spread = np.maximum(steps.states.std(axis=0), physics.wandering.states.std(axis=0))  # a short log has next to none
    beyond = joins.beyond_physics(physics, states, actions, successors, 3 * spread)
    if beyond is not None and beyond.any():
        number, step = steps.places[suspects[beyond.argmax()]]
        raise EairlError(
            f"{found[number].where(step)}: the state then jumps to a start, as no step of "  # type: ignore[misc]
            f"{physics.env.id} does, so two episodes are joined.\nMark the end there, or give --episode-length. "
            "If the jump is real, give --other-physics."
        )


def finished(demos: Demos, ends: list[End], physics: Physics | None, notes: list[str]) -> list[Episode]:
    """`physics` is used only if it reproduces the other steps."""
    episodes = list(demos.episodes)
    numbers = np.flatnonzero(
        [e.final_estimated or End.CUT < end < End.TRUE for e, end in zip(episodes, ends, strict=True)]
    )
    if not len(numbers):
        return episodes
    known, last = sample_steps(episodes, SAMPLED_STEPS), _last_steps(episodes, numbers)
    estimates = trend(known, last) if known else last.states.copy()
    outcome, exact = _simulated(known, last, estimates, physics if demos.actions_known else None)
    verdicts = outcome.terminated & exact if outcome else np.zeros(len(numbers), bool)
    likely = np.array([ends[number] == End.LIKELY for number in numbers])
    # The simulator may miss one end by a hair. If it finds none at all, the flags only say where the log stops.
    overruled = bool(physics and physics.knows_every_end and exact.all() and not verdicts[likely].any())
    finals = each(_within, demos.observation_space, from_columns(demos.observation_space, estimates))
    counts: Counter[str] = Counter()
    for index, number in enumerate(numbers):
        episode, end = episodes[number], ends[number]
        if End.CUT < end < End.TRUE:
            episode = replace(episode, terminated=not overruled if end == End.LIKELY else bool(verdicts[index]))
            counts[f"{end.name} {episode.terminated}"] += 1
        if episode.final_estimated:
            observations = each(_ending_with, episode.observations, take(finals, index))
            episode = replace(episode, observations=observations, final_estimated=not exact[index])
            counts["simulated" if exact[index] else "estimated"] += 1
        episodes[number] = episode
    if len({len(episode) for episode in episodes}) == 1 or exact.any():
        del counts["UNMARKED False"]
    notes += [_NOTES[kind](count) for kind, count in counts.items() if kind in _NOTES]
    return episodes


_NOTES: dict[str, Any] = {
    "simulated": "Episodes with no final observation: {:,}. The simulator took each one's last step to find it.".format,
    "estimated": "Episodes with no final observation: {:,}. It was extrapolated, and is marked as an estimate.".format,
    "AT_LIMIT False": timeouts_note,
    "LIKELY False": "Episodes flagged as done that the simulator does not end: {:,}. They are time-outs.".format,
    "UNMARKED True": "Episodes with no flag that the simulator ends there: {:,}. They are true ends.".format,
    "UNMARKED False": (
        "Episodes of which nothing says how they ended: {:,}. They count as cut short. If a column marks a goal or a "
        "failure that ends them, name it with --key terminals=NAME."
    ).format,
}


def _simulated(
    known: Steps | None, last: Steps, estimates: np.ndarray, physics: Physics | None
) -> tuple[Simulated | None, np.ndarray]:
    """Improves `estimates` in each column that the simulator predicts better. Says which rows it got wholly right."""
    exact = np.zeros(len(estimates), bool)
    comparison = StepComparison(known, physics) if physics and known else None
    if physics is None or (comparison and comparison.predicted is None):
        return None, exact
    outcome = physics.step(last.states, last.actions)
    if outcome is None:
        return None, exact
    better, right = comparison.against_trend() if comparison else (physics.trusted, physics.trusted.all())
    sound = np.isfinite(outcome.successors).all(axis=1)
    np.copyto(estimates, outcome.successors, where=sound[:, None] & better)
    return outcome, sound & right


def _ending_with(rows: np.ndarray, final: np.ndarray) -> np.ndarray:
    rows = np.require(rows, requirements="W")  # in place where it can be: copies would double the memory
    rows[-1] = final
    return rows


def _within(space: Any, values: np.ndarray) -> np.ndarray:
    if isinstance(space, spaces.Discrete | spaces.MultiDiscrete):
        values = values.clip(
            space.start, space.start + (space.n if isinstance(space, spaces.Discrete) else space.nvec) - 1
        )
    else:
        values = values.clip(space.low, space.high) if isinstance(space, spaces.Box) else values.clip(0, 1)
    return (values if space.dtype.kind == "f" else values.round()).astype(space.dtype)
