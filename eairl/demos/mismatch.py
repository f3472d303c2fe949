"""Gross differences between demonstrations and a simulator.

Noise and an older simulator must pass, so a large error alone proves little. It takes a cause that explains the error
away, or an error far beyond what the data's own regularity allows.
"""

from functools import cached_property

import numpy as np

from eairl.demos.one_step import Physics
from eairl.demos.sampling import Steps, trend

SAMPLED_STEPS = 2000
UNRELATED = "their rows do not follow one another, as if shuffled, or mixed from several environments"
_SIMULATED_STEPS, _ENOUGH_STEPS = 200, 20
_CLOSE = 0.02  # of a step's usual change
_EXPLAINED = 0.3  # the share of the error that a cause may leave
_BEYOND_ANY_RADIAN = 3.2


class StepComparison:
    """Of sampled steps with what `physics` makes of them."""

    def __init__(self, steps: Steps, physics: Physics, actions_known: bool = True) -> None:
        self._all, self._steps = steps, steps.first(_SIMULATED_STEPS)
        self._physics, self._actions_known = physics, actions_known
        self._changes = self._steps.successors - self._steps.states
        self._usual_change = abs(self._changes).mean(axis=0)

    @cached_property
    def predicted(self) -> np.ndarray | None:
        """The successors of the first steps. With the actions unknown, those under random ones."""
        return self._simulate(self._steps.actions if self._actions_known else self._random_actions(0))

    @cached_property
    def reproduced(self) -> bool:
        """Whether the simulator repeats the steps, in every column that it can be expected to."""
        if self.predicted is None or not self._actions_known:
            return False
        if self._errors(self.predicted).max() < _CLOSE:
            return True
        return bool(self._judged.any()) and self._error(self.predicted) < _CLOSE

    def fault(self, other_causes: bool = True) -> str | None:
        """Without `other_causes`, only one that can be named counts."""
        if len(self._changes) < _ENOUGH_STEPS or self.predicted is None or self.reproduced or not self._judged.any():
            return None
        causes = [self._other_actions, self._other_rate] if self._actions_known else []
        if other_causes:
            causes += [self._other_units, *[self._unexplained] * self._actions_known, self._unrelated]
        return next(filter(None, (cause(self.predicted) for cause in causes)), None)

    def against_trend(self) -> tuple[np.ndarray, bool]:
        """The columns in which the simulator beats a linear fit to the data, and whether it is right in all."""
        assert self.predicted is not None
        errors = self._errors(self.predicted)
        right = errors < _CLOSE
        return right | (errors < self._errors(trend(self._all, self._steps))), bool(right.all())

    @cached_property
    def _judged(self) -> np.ndarray:
        return self._physics.trusted & (self._usual_change > 1e-9)

    def _simulate(self, actions: np.ndarray) -> np.ndarray | None:
        outcome = self._physics.step(self._steps.states, actions)
        return None if outcome is None else np.nan_to_num(outcome.successors, nan=1e30).clip(-1e30, 1e30)

    def _random_actions(self, seed: int) -> np.ndarray:
        return self._physics.random_actions(len(self._changes), np.random.default_rng(seed))

    def _errors(self, successors: np.ndarray) -> np.ndarray:
        """For each column, as a share of its usual change, and without the worst steps, which are collisions."""
        misses = np.sort(abs(successors - self._steps.successors), axis=0)
        return misses[: len(misses) - len(misses) // 20].mean(axis=0) / (self._usual_change + 1e-9)

    def _error(self, successors: np.ndarray | None) -> float:
        return np.inf if successors is None else float(self._errors(successors)[self._judged].mean())

    def _slope(self, effect: np.ndarray, cause: np.ndarray) -> float:
        scaled, by = (part[:, self._judged] / self._usual_change[self._judged] for part in (effect, cause))
        weights = (by * by).sum(axis=1)
        slopes = (scaled * by).sum(axis=1) / (weights + 1e-30)
        return float(np.median(slopes[weights >= np.quantile(weights, 0.7)]))

    def _other_actions(self, predicted: np.ndarray) -> str | None:
        layout, actions = self._physics.info.layout, self._steps.actions
        causes = {"each action belongs to the row before its own": self._steps.next_actions}
        if not layout.discrete:
            idle = self._simulate(np.zeros_like(actions))
            assert idle is not None
            fitted = self._slope(self._steps.successors - idle, predicted - idle)
            for factor in (2, 0.5, -1, np.pi / 180, fitted):
                if not 0.75 < factor < 1.33:
                    causes[f"the actions act as if multiplied by {factor:.2g}"] = actions * factor
            flat = actions.reshape(len(actions), -1)
            causes["the actions run from -1 to 1, and not between the bounds"] = layout.decode(flat)
            causes["the actions run from 0 to 1, and not between the bounds"] = layout.decode(2 * flat - 1)
        errors = {cause: self._error(self._simulate(mended)) for cause, mended in causes.items()}
        best = min(errors, key=lambda cause: round(errors[cause], 3))
        return best if errors[best] < min(1, _EXPLAINED * self._error(predicted)) else None

    def _other_rate(self, predicted: np.ndarray) -> str | None:
        simulated = predicted - self._steps.states
        ratio = self._slope(self._changes, simulated)
        # Stretching one step only roughly gives several, so this cause may leave more of the error.
        explained = self._error(self._steps.states + ratio * simulated) < min(0.5, 0.6 * self._error(predicted))
        if ratio > 0 and not 0.7 < ratio < 1.4 and explained:
            return f"from row to row they move {ratio:.2g} times as far as in a step, as if logged at another rate"
        return None

    def _other_units(self, predicted: np.ndarray) -> str | None:
        """Columns far larger than any that the simulator shows, in steps that no action could have made."""
        size = np.quantile(abs(self._all.states), 0.9, axis=0)
        reach = abs(self._physics.wandering.successors).max(axis=0)
        large = size > np.maximum(3 * reach, _BEYOND_ANY_RADIAN)
        if not large.any():
            return None
        tried = [predicted, *(self._simulate(self._random_actions(seed)) for seed in (1, 2, 3))]
        rows: np.ndarray = np.array(tried)
        low, high = rows.min(axis=0), rows.max(axis=0)
        beyond = abs(self._steps.successors - (low + high) / 2) - 1.5 * (high - low)
        unexplained = np.median(beyond, axis=0) / (np.median(abs(self._changes), axis=0) + 1e-9)
        if not (self._judged & (unexplained > np.where(large, 0.5, 3))).any():
            return None
        worst = int(np.where(large, size / (reach + 0.1), 0).argmax())
        return (
            f"{self._name(worst)} reaches {size[worst]:.3g} where random actions reach {reach[worst]:.3g}, "
            "as if in other units, such as degrees for radians"
        )

    def _unexplained(self, predicted: np.ndarray) -> str | None:
        errors, irregular = self._errors(predicted), self._errors(trend(self._all, self._steps))
        wrong = self._judged & (errors > 0.5) & (errors > 5 * irregular) & (irregular < 0.3)
        if 3 * wrong.sum() < self._judged.sum():
            return None
        worst = int(np.where(wrong, errors, 0).argmax())
        return (
            f"one step misses {self._name(worst)} by {errors[worst]:.3g} times its usual change, "
            "as if the columns had another order, sign or unit"
        )

    def _unrelated(self, predicted: np.ndarray) -> str | None:
        """Rows as far apart as any two, and much further than a step of the simulator goes."""
        states, _, successors = self._physics.wandering
        step = np.maximum(abs(predicted - self._steps.states).mean(axis=0), abs(successors - states).mean(axis=0))
        apart = self._judged & (self._usual_change > np.maximum(3 * step, 0.7 * self._all.states.std(axis=0)))
        return UNRELATED if apart.sum() > 0.6 * self._judged.sum() else None

    def _name(self, column: int) -> str:
        names = self._physics.info.layout.observation_names
        return f"column {column}" + (f" ({names[column]})" if len(names) == len(self._usual_change) else "")
