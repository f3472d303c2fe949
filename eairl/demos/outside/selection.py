"""Keeping or leaving out episodes, by number or by a column."""

import operator
import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from eairl.demos.outside.found import Found
from eairl.demos.outside.text import parse_cell
from eairl.errors import EairlError

_ORDERS = {"<=": operator.le, ">=": operator.ge, "<": operator.lt, ">": operator.gt}
_MEASURES = {"return": lambda episode: float(episode.rewards.sum()), "length": len}

Rules = str | int | Sequence[str | int]


class Rule:
    """`0,3-5`, `operator=ann,bo`, `success=1` or `return>-200`. A column counts by its last value in the episode."""

    def __init__(self, text: str) -> None:
        self.text, self.column = text, None
        if re.fullmatch(r"\s*\d+\s*(-\s*\d+\s*)?(,\s*\d+\s*(-\s*\d+\s*)?)*", text):
            self._spans = [[int(end) for end in span.split("-")] for span in text.split(",")]
        elif parts := re.fullmatch(r"\s*(\S.*?)\s*(==?|!=|<=?|>=?)\s*(\S.*)", text):
            self.column, self._test = parts[1], parts[2]
            self._values = [_comparable(value) for value in parts[3].split(",")]
        else:
            raise EairlError(
                f"Cannot read {text!r}. Give episode numbers, such as 0,3-5, or a test, such as success=1."
            )

    def matches(self, episodes: list[Found]) -> np.ndarray:
        if self.column is None:
            if wrong := [span for span in self._spans if not span[0] <= span[-1] < len(episodes)]:
                raise EairlError(
                    f"There is no episode {'-'.join(map(str, wrong[0]))}. They run from 0 to {len(episodes) - 1}."
                )
            chosen = np.zeros(len(episodes), bool)
            for span in self._spans:
                chosen[span[0] : span[-1] + 1] = True
            return chosen
        values = [self._value(episode) for episode in episodes]
        if self._test not in _ORDERS:
            # A misspelt name would otherwise leave out nothing, without a word.
            if absent := [value for value in self._values if isinstance(value, str) and value not in values]:
                present = ", ".join(sorted({str(value) for value in values})[:20])
                raise EairlError(f"No episode has {absent[0]!r} in {self.column!r}. The values are: {present}.")
            return np.array(
                [any(_equal(value, wanted) for wanted in self._values) != (self._test == "!=") for value in values]
            )
        if len(self._values) > 1 or any(isinstance(value, str) for value in (*values, *self._values)):
            raise EairlError(f"{self.text!r} needs one number, and a number in every episode.")
        return _ORDERS[self._test](np.array(values), self._values[0])

    def _value(self, episode: Found) -> Any:
        if self.column in _MEASURES:
            return _comparable(_MEASURES[self.column](episode))
        if self.column not in episode.labels:
            raise EairlError(
                f"{episode.origin.file} has no column {self.column!r}. Select by number, return or length."
            )
        return _comparable(episode.labels[self.column])


def _comparable(value: Any) -> float | str:
    number = parse_cell(value, decimal_comma=False) if isinstance(value, str) else float(value)
    return number if isinstance(number, float) and number == number else str(value).strip().casefold()


def _equal(value: float | str, wanted: float | str) -> bool:
    if isinstance(value, str) or isinstance(wanted, str):
        return value == wanted
    return value == wanted or (bool(wanted % 1) and np.float32(value) == np.float32(wanted))


class Selection:
    """An episode stays if it matches every rule of `keep`, and none of `drop`. Several lists of numbers are one."""

    def __init__(self, keep: Rules, drop: Rules) -> None:
        self._keep, self._drop = _rules(keep), _rules(drop)
        named = (rule.column for rule in (*self._keep, *self._drop))
        self.columns = list(dict.fromkeys(column for column in named if column and column not in _MEASURES))
        self.described = {
            name: [rule.text for rule in rules] for name, rules in (("keep", self._keep), ("drop", self._drop)) if rules
        }

    def numbers(self, episodes: list[Found]) -> list[int]:
        tests = [*(rule.matches(episodes) for rule in self._keep), *(~rule.matches(episodes) for rule in self._drop)]
        chosen = np.flatnonzero(np.all([np.ones(len(episodes), bool), *tests], axis=0)).tolist()
        if not chosen:
            raise EairlError(f"--keep and --drop leave none of the {len(episodes):,} episodes.")
        return chosen


def _rules(given: Rules) -> list[Rule]:
    rules = [Rule(str(text)) for text in ([given] if isinstance(given, str | int) else given)]
    numbers = ",".join(rule.text for rule in rules if rule.column is None)
    return [rule for rule in rules if rule.column] + ([Rule(numbers)] if numbers else [])


def in_spans(numbers: Sequence[int]) -> str:
    """Rising numbers as a rule would give them: `0,3-5`."""
    spans = np.split(np.array(numbers), np.flatnonzero(np.diff(numbers) != 1) + 1)
    return ",".join(f"{span[0]}-{span[-1]}" if len(span) > 1 else str(span[0]) for span in spans)
