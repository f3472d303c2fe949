"""The parts of a formula, as plain data: terms, and the conditions that mark a goal."""

from collections.abc import Mapping
from typing import Annotated, Any, Self

import numpy as np
from pydantic import Field, NonNegativeFloat, PositiveFloat, model_validator

from eairl.rewards.quantities import Readings
from eairl.settings import Settings

MOST_REGION_INPUTS, MOST_REGION_POINTS = 6, 1024


def wrapped(angles: np.ndarray) -> np.ndarray:
    return (angles + np.pi) % (2 * np.pi) - np.pi


def nearest_distance(rows: np.ndarray, points: np.ndarray) -> np.ndarray:
    squares = np.square(rows).sum(axis=1) + (np.square(points).sum(axis=1) - 2 * rows @ points.T).min(axis=1)
    return np.sqrt(np.maximum(squares, 0))


def number(value: float, digits: int = 4) -> str:
    return f"{value:.{digits}g}".replace("-", "−")


class Gap(Settings):
    """A quantity, or the difference of two, and where it should be."""

    of: str
    minus: str | None = None
    at: float | None = None
    at_least: float | None = None
    at_most: float | None = None

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if self.at is not None and (self.at_least, self.at_most) != (None, None):
            raise ValueError("give `at`, or `at_least` and `at_most`, but not both kinds")
        if self.at_least is not None and self.at_most is not None and self.at_least > self.at_most:
            raise ValueError("`at_least` is above `at_most`")
        return self

    @property
    def inputs(self) -> tuple[str, ...]:
        return (self.of,) if self.minus is None else (self.of, self.minus)

    @property
    def is_straight(self) -> bool:
        """Whether it names no place to be, so that more is always more."""
        return (self.at, self.at_least, self.at_most) == (None, None, None)

    def difference(self, readings: Readings) -> np.ndarray:
        """Less `at`. Angles go the short way round."""
        values = readings[self.of] if self.minus is None else readings[self.of] - readings[self.minus]
        values = values - (self.at or 0)
        return wrapped(values) if readings.quantities.is_angle(self.of) else values

    def size(self, readings: Readings) -> np.ndarray:
        """How far it is from where it should be; or if it is straight, the difference itself."""
        values = self.difference(readings)
        if self.at is not None:
            return np.abs(values)
        return values if self.is_straight else np.abs(values - np.clip(values, self.at_least, self.at_most))

    def renamed(self, names: Mapping[str, str]) -> Self:
        minus = self.minus and names.get(self.minus, self.minus)
        return self.model_copy(update={"of": names.get(self.of, self.of), "minus": minus})

    @property
    def subject(self) -> str:
        return " − ".join(self.inputs)


class Condition(Gap):
    """It holds where its size is 0."""

    @model_validator(mode="after")
    def _has_a_bound(self) -> Self:
        if (self.at_least, self.at_most) == (None, None):
            raise ValueError("a condition needs `at_least` or `at_most`")
        return self

    def __str__(self) -> str:
        if self.at_most is None:
            return f"{self.subject} ≥ {number(self.at_least or 0)}"
        return (
            f"{'' if self.at_least is None else number(self.at_least) + ' ≤ '}{self.subject} ≤ {number(self.at_most)}"
        )


class Term(Gap):
    """It pays `weight` times its size."""

    weight: float

    @property
    def label(self) -> str:
        def less(value: float) -> str:
            return self.subject + (f" {'−' if value > 0 else '+'} {number(abs(value))}" if value else "")

        if self.at is not None:
            return f"|{less(self.at)}|"
        if self.is_straight:
            return self.subject if self.minus is None else f"({self.subject})"
        under = [] if self.at_least is None else [f"−({less(self.at_least)})"]
        over = [] if self.at_most is None else [less(self.at_most)]
        return f"max({', '.join(['0', *under, *over])})"


class Region(Settings):
    """A learned term, for what no sum of gaps can say. Its size is the distance from the nearest of its `points`, with
    each input in units of its `scale`, less `within`."""

    weight: float
    region: Annotated[tuple[str, ...], Field(min_length=1, max_length=MOST_REGION_INPUTS)]
    scale: tuple[PositiveFloat, ...]
    within: NonNegativeFloat = 0.0
    points: Annotated[tuple[tuple[float, ...], ...], Field(min_length=1, max_length=MOST_REGION_POINTS)]

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if any(len(row) != len(self.region) for row in (self.scale, *self.points)):
            raise ValueError("`scale` and each of `points` need a number for each name in `region`")
        return self

    @property
    def inputs(self) -> tuple[str, ...]:
        return self.region

    @property
    def label(self) -> str:
        return f"stray({', '.join(self.region)})"

    def size(self, readings: Readings) -> np.ndarray:
        rows, points = np.stack([readings[name] for name in self.region], axis=1), np.array(self.points)
        return np.maximum(nearest_distance(rows / self.scale, points / self.scale) - self.within, 0)

    def renamed(self, names: Mapping[str, str]) -> Self:
        return self.model_copy(update={"region": tuple(names.get(name, name) for name in self.region)})


AnyTerm = Term | Region


def weighted(term: AnyTerm, weight: Any) -> AnyTerm:
    return term.model_copy(update={"weight": float(weight)})


def paid_by(term: AnyTerm, readings: Readings) -> np.ndarray:
    return term.weight * term.size(readings)


def sum_in_words(terms: tuple[AnyTerm, ...]) -> str:
    def part(term: AnyTerm) -> str:
        factor = "" if abs(term.weight) == 1 else f"{number(abs(term.weight))}·"
        return f"{'−' if term.weight < 0 else '+'} {factor}{term.label}"

    text = " ".join(map(part, terms)) or "+ 0"
    return text[2:] if text[0] == "+" else "−" + text[2:]
