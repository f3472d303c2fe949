"""Demonstrations as the rows that learners draw from."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from eairl.rl.networks import Standardiser, as_tensor
from eairl.rl.rollout import Transitions
from eairl.rl.trajectories import PlainEpisode

_COMPARED_ROWS = 256


class ExpertRows:
    """A twentieth of the steps, 256 at most, is held back from learning to measure `state_distance`."""

    def __init__(self, episodes: Sequence[PlainEpisode], rng: np.random.Generator) -> None:
        observations, actions, terminated = zip(*episodes, strict=True)
        self._observations = torch.from_numpy(np.concatenate(observations, dtype=np.float32))
        self._actions = as_tensor(np.concatenate(actions))
        lengths = np.array([len(each) for each in actions])
        self._terminated = torch.zeros(int(lengths.sum()))
        self._terminated[torch.from_numpy(lengths.cumsum() - 1)] = torch.tensor(terminated, dtype=torch.float32)
        self.terminated_share = self._terminated.mean().item()
        # Each episode has one observation more than it has steps.
        self._observation_rows = np.arange(lengths.sum()) + np.repeat(np.arange(len(lengths)), lengths)

        order = rng.permutation(lengths.sum())
        held_back = min(_COMPARED_ROWS, len(order) // 20)
        self._learned_from = order[held_back:]
        self.standardiser = Standardiser(self._observations.shape[1])
        self.standardiser.update(self._take(self._learned_from[:100_000]).observations)
        self._held_back = self.standardiser(self._take(order[: max(held_back, 1)]).observations)

    def __len__(self) -> int:
        return len(self._actions)

    def _take(self, steps: np.ndarray) -> Transitions:
        index, rows = torch.from_numpy(steps), torch.from_numpy(self._observation_rows[steps])
        return Transitions(
            self._observations.index_select(0, rows),
            self._actions.index_select(0, index),
            self._observations.index_select(0, rows + 1),
            self._terminated.index_select(0, index),
        )

    def sample(self, count: int, rng: np.random.Generator) -> Transitions:
        return self._take(self._learned_from[rng.integers(len(self._learned_from), size=count)])

    def state_distance(self, observations: Tensor, rng: np.random.Generator) -> float:
        """The energy distance from the held-back states, in the demonstrations' standard deviations."""
        theirs = self._held_back
        ours = self.standardiser(observations[torch.from_numpy(rng.integers(len(observations), size=_COMPARED_ROWS))])
        between, within_ours, within_theirs = (
            torch.cdist(a, b).mean().item() for a, b in ((ours, theirs), (ours, ours), (theirs, theirs))
        )
        return 2 * between - within_ours - within_theirs
