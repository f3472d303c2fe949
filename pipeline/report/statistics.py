"""Means and interquartile means over seeds, with bootstrap intervals."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from eairl.seeds import stream

RESAMPLES = 10_000


@dataclass(frozen=True)
class Estimate:
    value: float
    interval: tuple[float, float] | None  # 95%; None where one seed gives nothing to resample


def mean(by_seed: Sequence[float]) -> Estimate:
    return _bootstrap([by_seed], lambda values: values.mean(axis=-1))


def interquartile_mean(by_task: Sequence[Sequence[float]]) -> Estimate:
    """The mean of the middle half of all tasks' runs together (Agarwal et al., 2021)."""

    def middle_mean(values: np.ndarray) -> np.ndarray:
        runs = values.shape[-1]
        return np.sort(values, axis=-1)[..., runs // 4 : runs - runs // 4].mean(axis=-1)

    return _bootstrap(by_task, middle_mean)


def _bootstrap(strata: Sequence[Sequence[float]], statistic: Callable[[np.ndarray], np.ndarray]) -> Estimate:
    """A percentile interval, resampling seeds within each task."""
    value = float(statistic(np.concatenate(strata)))
    if min(map(len, strata)) < 2:
        return Estimate(value, None)
    rng = stream(0, "bootstrap")
    resampled = np.concatenate([rng.choice(sorted(runs), (RESAMPLES, len(runs))) for runs in strata], axis=1)
    low, high = np.percentile(statistic(resampled), [2.5, 97.5]).tolist()
    return Estimate(value, (low, high))
