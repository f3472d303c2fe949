"""Checking and describing a dataset, a piece at a time, so that memory does not grow with its size."""

import itertools
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from gymnasium import spaces

from eairl.demos import joins
from eairl.demos.data import Episode
from eairl.demos.faults import value_faults
from eairl.demos.fit import require_spaces_fit, tallies
from eairl.demos.nested import columns, width
from eairl.demos.one_step import Physics
from eairl.demos.reading import Dataset, open_dataset
from eairl.demos.replay import replay_dataset, training_fault
from eairl.demos.stored_env import is_registered
from eairl.envs import EnvRef, describe_env, env_ref
from eairl.errors import EairlError

_VALUES_IN_A_PIECE = 2_000_000
_STATISTICS = ("mean", "std", "min", "max")
_SIMULATED_JUMPS = 500
_LISTED = 20  # faults, and joins


def inspect_demos(path: str | Path, replay: bool = False, env: str | EnvRef | None = None) -> dict[str, Any]:
    """A description ready for JSON. `warnings` lists all that deserves a look, and `faults` those that are errors.

    With `env`, the data is checked against that environment. With `replay`, it is checked against the simulator too.
    """
    named = None if env is None else env_ref(env)
    info = None if named is None else describe_env(named)
    with open_dataset(Path(path)) as dataset, np.errstate(all="ignore"):
        header = dataset.header
        own = named is None or (isinstance(env, str) and header.env is not None and header.env.id == named.id)
        ref = header.env if own else named
        if named and info:
            require_spaces_fit(header, info, named.id)
        survey = _Survey(dataset, info or header, ref)
        description = survey.describe()
        if replay:
            if ref is None:
                raise EairlError(
                    header.provenance.get("withheld_env") or "Replay needs the environment. Name it with --env."
                )
            description["replay"] = None if survey.faults else replay_dataset(dataset, ref)
            if description["replay"] and (difference := description["replay"].get("first_difference")):
                survey.faults.append(difference["message"])
            elif description["replay"] and description["replay"]["mode"] != "exact":
                survey.faults += filter(None, [training_fault(dataset, ref)])
    faults = _first_few(survey.faults, "faults")
    return description | {"faults": faults, "warnings": faults + survey.warnings()}


def _first_few(messages: list[str], kind: str) -> list[str]:
    rest = len(messages) - _LISTED
    return messages[:_LISTED] + ([f"And {rest:,} more {kind}."] if rest > 0 else [])


class _Piece(NamedTuple):
    number: int
    first_step: int
    episode: Episode
    states: np.ndarray
    actions: np.ndarray

    def transitions(self, steps: Any = slice(None)) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        return self.states[:-1][steps], self.actions[steps], self.states[1:][steps]


class _Survey:
    def __init__(self, dataset: Dataset, bounds: Any, env: EnvRef | None) -> None:
        self._dataset, self._env = dataset, env
        self.faults = list(dataset.total_faults())
        self._joins: dict[str, list[np.ndarray]] = {}  # the transition at each place
        self._returns: dict[int, float] = {}
        self._terminated = self._final_estimated = 0
        self._actions, self._observations = tallies(bounds, dataset.header.provenance)
        self._width = width(dataset.header.observation_space)
        self._low, self._high = np.full(self._width, np.inf), np.full(self._width, -np.inf)
        self._run()

    def _pieces(self) -> Iterator[_Piece]:
        rows = max(1, _VALUES_IN_A_PIECE // max(self._width, 1))
        for stored in self._dataset.episodes():
            self.faults += filter(None, [stored.fault])
            for first in range(0, len(stored), rows) if stored.readable else ():
                episode = stored.read(first, first + rows)
                yield _Piece(stored.index, first, episode, columns(episode.observations), columns(episode.actions))

    def _run(self) -> None:
        pieces, sample, steps = self._pieces(), [], 0
        for piece in pieces:
            sample.append(piece)
            steps += len(piece.actions)
            if steps >= joins.SAMPLE_STEPS or steps * self._width >= _VALUES_IN_A_PIECE:
                break
        fitted_to = zip(*(piece.transitions(slice(joins.SAMPLE_STEPS)) for piece in sample), strict=True)
        self._detector = joins.JumpDetector.fitted(*map(np.concatenate, fitted_to)) if sample else None
        self._spread = np.concatenate([p.states[: joins.SAMPLE_STEPS] for p in sample]).std(axis=0) if sample else 0
        self._starts = self._starts_of(sample) if self._detector else None
        previous = None
        for piece in itertools.chain(sample, pieces):
            self._add(piece)
            if previous and piece.first_step == 0:
                self._check_boundary(previous, piece)
            previous = piece
        self.faults += filter(None, (self._actions.scale_fault(), self._observations.scale_fault()))
        self._clear_what_physics_explains()

    @cached_property
    def _physics(self) -> Physics | None:
        with suppress(EairlError):  # it may not be registered here
            # Arguments from the file could make the environment costly to build.
            if self._env and not self._env.kwargs.keys() - {"max_episode_steps"}:
                physics = Physics(self._env)
                return physics if width(physics.info.observation_space) == self._width else None
        return None

    def _clear_what_physics_explains(self) -> None:
        if not (self._joins and self._dataset.header.actions_known and self._physics) or self.faults:
            return
        listed = list(self._joins)[:_SIMULATED_JUMPS]
        states, actions, successors = map(np.array, zip(*(self._joins[where] for where in listed), strict=True))
        if actions.shape[1] == width(self._physics.info.action_space):
            beyond = joins.beyond_physics(self._physics, states, actions, successors, np.asarray(self._spread))
            for where in [] if beyond is None else itertools.compress(listed, ~beyond):
                del self._joins[where]

    def _starts_of(self, sample: list[_Piece]) -> joins.Starts | None:
        starts = np.array([piece.states[0] for piece in sample if piece.first_step == 0])
        if len(starts) < joins.ENOUGH_STARTS and self._physics:
            starts = np.vstack([starts, self._physics.starts])
        states = np.concatenate([piece.states[: joins.SAMPLE_STEPS] for piece in sample])
        return joins.Starts(starts, states) if len(starts) >= joins.ENOUGH_STARTS else None

    def _add(self, piece: _Piece) -> None:
        episode = piece.episode
        self.faults.extend(value_faults(piece.number, episode, self._dataset.header, piece.first_step))
        self._returns[piece.number] = self._returns.get(piece.number, 0.0) + float(episode.rewards.sum())
        self._terminated += episode.terminated
        self._final_estimated += episode.final_estimated
        if self._dataset.header.actions_known:
            self._actions.add(episode.actions)
        self._observations.add(episode.observations)
        self._low = np.fmin(self._low, np.fmin.reduce(piece.states))
        self._high = np.fmax(self._high, np.fmax.reduce(piece.states))
        recorded = episode.seed is not None and self._dataset.header.provenance.get("source") == "record"
        if self._detector and not recorded:
            surprise = self._detector.surprise(*piece.transitions())
            surprise[len(surprise) - episode.final_estimated :] = 0
            for step in np.flatnonzero(joins.is_join(surprise, piece.states[1:], self._starts)):
                where = f"Episode {piece.number}, step {piece.first_step + step}"
                self._joins[where] = [part.copy() for part in piece.transitions(step)]

    def _check_boundary(self, ending: _Piece, starting: _Piece) -> None:
        if not joins.ends_on_next_start(ending.states[-2:], starting.states[0]):
            return
        if self._detector and self._detector.surprise(*ending.transitions([-1]))[0] < 1:
            return  # one long run, cut into episodes
        where = f"Episode {ending.number}, step {ending.first_step + len(ending.actions) - 1}"
        self._joins.pop(where, None)
        self.faults.append(
            f"{where}: its successor is the first observation of episode {starting.number}, so it joins two episodes."
        )

    def describe(self) -> dict[str, Any]:
        header, lengths = self._dataset.header, self._dataset.lengths
        returns = np.array(list(self._returns.values()))
        known = len(returns) > 0 and bool(np.isfinite(returns).all())
        figures = {f"return_{name}": float(getattr(returns, name)()) if known else None for name in _STATISTICS}
        provenance = {key: value for key, value in header.provenance.items() if key not in ("notes", "withheld_env")}
        return {
            "kind": "demonstrations",
            "env": self._env and self._env.id,
            "kwargs": self._env.kwargs if self._env else {},
            "world": self._env.world.model_dump(mode="json", exclude_defaults=True) if self._env else {},
            "episodes": len(lengths),
            "steps": sum(lengths),
            "length_min": min(lengths, default=0),
            "length_mean": sum(lengths) / max(len(lengths), 1),
            "length_max": max(lengths, default=0),
            "terminated": self._terminated,
            **figures,
            "source_steps": provenance.pop("source_steps", sum(lengths)),
            "source_return_mean": provenance.pop("source_return_mean", figures["return_mean"]),
            "observation_space": _in_words(header.observation_space),
            "action_space": _in_words(header.action_space),
            "actions_known": header.actions_known,
            "final_estimated": self._final_estimated,
            "constant_columns": np.flatnonzero(self._low == self._high).tolist(),
            "actions_out_of_bounds": self._actions.beyond,
            "provenance": provenance,
        }

    def warnings(self) -> list[str]:
        provenance = self._dataset.provenance()
        jumps = [
            f"{where}: the state jumps as at a restart, so it probably joins two episodes." for where in self._joins
        ]
        found = _first_few(jumps, "such jumps") + provenance.get("notes", [])
        if self._env is None and "withheld_env" in provenance:
            found.append(str(provenance["withheld_env"]))
        if self._env and not is_registered(self._env):
            found.append(f"{self._env.id!r} is not registered here. To train, name it as --env module:EnvId.")
        if self._actions.beyond:
            share = self._actions.beyond / self._actions.rows
            found.append(
                f"{self._actions.beyond:,} steps ({share:.0%}) have an action beyond the bounds. "
                "Training clips them, as it does the learner's."
            )
        if constant := int((self._low == self._high).sum()):
            found.append(f"{constant} of the {self._width} observation columns are constant.")
        return found


def _in_words(space: spaces.Space) -> str:
    if isinstance(space, spaces.Dict):
        return "Dict(" + ", ".join(f"{key}: {_in_words(part)}" for key, part in space.items()) + ")"
    if isinstance(space, spaces.Tuple):
        return "Tuple(" + ", ".join(map(_in_words, space)) + ")"
    return f"Box{list(space.shape)} {space.dtype}" if isinstance(space, spaces.Box) else str(space)
