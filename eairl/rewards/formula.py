"""A reward that people can read: a sum of a few weighted terms over named quantities."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np

from eairl.envs import EnvRef, Layout
from eairl.errors import EairlError, unknown
from eairl.rewards.quantities import Angles, Quantities, Readings
from eairl.rewards.reward import Reward, renaming
from eairl.rewards.terms import AnyTerm, Condition, number, paid_by, sum_in_words
from eairl.rl.trajectories import StepRows
from eairl.settings import Settings

UNBOUND = Layout(("",), ("",))  # of a formula that was written by hand, until it is moved to an environment


class Ends(Settings):
    """What each step after a true end is paid: `goal` where all of `goal_when` hold, and otherwise `failure`."""

    failure: float = 0.0
    goal: float | None = None
    goal_when: tuple[Condition, ...] = ()

    def at_goal(self, readings: Readings) -> np.ndarray:
        reached = np.full(len(readings.steps.actions), self.goal is not None)
        for condition in self.goal_when:
            reached &= condition.size(readings) == 0
        return reached


@dataclass(frozen=True)
class Formula(Reward):
    """It reads the state that a step reached."""

    terms: tuple[AnyTerm, ...]
    layout: Layout = UNBOUND
    ends: Ends = field(default_factory=Ends)
    angles: Angles = field(default_factory=dict)
    env: EnvRef | None = None  # where it was learned
    shares: Mapping[str, float] = field(default_factory=dict)  # each input's part in the demonstrations' lead

    def __str__(self) -> str:
        text = sum_in_words(self.terms)
        if self.ends.goal is None:
            return text
        where = f" with {' and '.join(map(str, self.ends.goal_when))}" if self.ends.goal_when else ""
        return f"{text}; an end{where} is the goal, worth {number(self.ends.goal)} a step"

    @property
    def inputs(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(name for part in (*self.terms, *self.ends.goal_when) for name in part.inputs))

    @cached_property
    def quantities(self) -> Quantities:
        if self.layout == UNBOUND:
            raise EairlError("This formula does not list its `columns`. Use it through `transfer` or `LearnedReward`.")
        return Quantities(self.layout, self.angles)

    def pay(self, steps: StepRows) -> np.ndarray:
        return sum(self.parts(steps).values(), np.zeros(len(steps.actions), np.float32))

    def parts(self, steps: StepRows) -> dict[str, np.ndarray]:
        readings = Readings(self.quantities, steps)
        parts: dict[str, np.ndarray] = {}
        for term in self.terms:
            label = sum_in_words((term,))
            parts[label] = parts.get(label, 0) + paid_by(term, readings)
        return parts

    def after_end(self, steps: StepRows) -> np.ndarray:
        return np.where(self.ends.at_goal(Readings(self.quantities, steps)), self.ends.goal or 0, self.ends.failure)

    def ranked_inputs(self) -> list[tuple[str, float]]:
        sizes = {name: self.shares.get(name, 0.0) for name in self.inputs}
        total = sum(sizes.values()) or 1
        return sorted(((name, size / total) for name, size in sizes.items()), key=lambda pair: -pair[1])

    def moved_to(self, layout: Layout, env: str) -> Self:
        reads = {*self.inputs, *(name for pair in self.angles.values() for name in pair)}
        names = {} if self.layout == UNBOUND else renaming(self.layout, layout, reads, env)
        moved = replace(
            self,
            terms=tuple(term.renamed(names) for term in self.terms),
            layout=layout,
            ends=self.ends.model_copy(update={"goal_when": tuple(each.renamed(names) for each in self.ends.goal_when)}),
            angles={name: (names.get(cos, cos), names.get(sin, sin)) for name, (cos, sin) in self.angles.items()},
            shares={names.get(name, name): share for name, share in self.shares.items()},
        )
        moved.require_known_inputs(env)
        return moved

    def require_known_inputs(self, place: str) -> None:
        for name in self.inputs:
            for column in self.angles.get(name, (name,)):
                if column not in self.quantities.names:
                    mend = unknown("column", column, self.quantities.names)
                    raise EairlError(f"The reward reads {column!r}, which {place} lacks. {mend}")

    def save(self, path: str | Path) -> None:
        from eairl.rewards.formula_file import write_formula

        write_formula(self, Path(path))
