"""Demonstrations in memory."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from gymnasium import spaces

from eairl.envs import EnvRef


@dataclass(frozen=True)
class Episode:
    observations: Any  # T + 1 rows, raw: an array, or for a Dict or Tuple space a dict or tuple of them
    actions: np.ndarray  # T rows
    rewards: np.ndarray  # (T,), NaN where unknown
    terminated: bool  # whether the last step was a true end; otherwise the episode was cut short
    seed: int | None = None  # the `reset` seed, in our own recordings
    final_estimated: bool = False  # the source lacked the last observation, and that row is only an extrapolation

    def __len__(self) -> int:
        return len(self.actions)


@dataclass(frozen=True)
class Demos:
    episodes: list[Episode]
    observation_space: spaces.Space
    action_space: spaces.Space
    env: EnvRef | None = None
    provenance: dict[str, Any] = field(default_factory=dict)
    actions_known: bool = True  # otherwise every action is a placeholder that lies in the action space

    @property
    def steps(self) -> int:
        return sum(map(len, self.episodes))

    @property
    def return_mean(self) -> float | None:
        mean = float(np.mean([episode.rewards.sum() for episode in self.episodes]))
        return None if np.isnan(mean) else mean
