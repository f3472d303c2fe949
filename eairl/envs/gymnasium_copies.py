"""Copies of a Gymnasium environment, stepped one after another, with its mistakes named."""

from collections.abc import Sequence
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces
from gymnasium.vector.utils import concatenate, create_empty_array

from eairl.envs.reference import EnvRef
from eairl.envs.spaces import flatten_rows
from eairl.errors import EairlError


class Copies:
    """Gymnasium's own vector class costs about as much as a simple environment's step."""

    def __init__(self, envs: list[gymnasium.Env], ref: EnvRef) -> None:
        self.envs, self.space = envs, envs[0].observation_space
        self.ref = ref

    def reset(self, copies: Sequence[int], seeds: Sequence[int]) -> np.ndarray:
        """Flat observations of `copies`."""
        try:
            results = [self.envs[copy].reset(seed=seed) for copy, seed in zip(copies, seeds, strict=True)]
        except Exception as error:
            raise self._failure("reset", error) from error
        if not all(isinstance(result, tuple) and len(result) == 2 for result in results):
            raise EairlError(f"The reset of {self.ref.id} must return two values: (observation, info).")
        return self._rows([observation for observation, _ in results])

    def step(self, actions: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
        """Flat observations, rewards, terminations and truncations."""
        try:
            results = [env.step(action) for env, action in zip(self.envs, actions, strict=True)]
        except Exception as error:
            raise self._failure("step", error) from error
        try:
            observations, rewards, terminated, truncated, _ = zip(*results, strict=True)
        except TypeError, ValueError:
            raise EairlError(
                f"The step of {self.ref.id} must return five values: observation, reward, terminated, truncated, info."
            ) from None
        return (
            self._rows(observations),
            self._column("reward", rewards, float),
            self._column("terminated", terminated, bool),
            self._column("truncated", truncated, bool),
        )

    def _column(self, name: str, values: Sequence[Any], kind: type) -> np.ndarray:
        try:
            return np.fromiter(map(kind, values), kind, len(values))
        except TypeError, ValueError:
            odd = next((value for value in values if not isinstance(value, int | float | np.generic)), values[0])
            raise EairlError(
                f"{self.ref.id} gave {odd!r:.60} as its {name}, which must be one {kind.__name__}."
            ) from None

    def _rows(self, observations: Sequence[Any]) -> np.ndarray:
        space = self.space
        try:
            if isinstance(space, spaces.Box):
                return flatten_rows(space, np.array(observations, space.dtype))
            empty: Any = create_empty_array(space, len(observations), np.empty)
            return flatten_rows(space, concatenate(space, observations, empty))
        except (TypeError, ValueError, KeyError, IndexError) as error:
            raise EairlError(
                f"{self.ref.id} gave an observation that does not fit its observation_space: {error}"
            ) from None

    def _failure(self, method: str, error: Exception) -> EairlError:
        given = ", ".join(f"env.{key}={value!r}" for key, value in self.ref.kwargs.items())
        return EairlError(
            f"{self.ref.id} failed in {method}{given and f' with {given}'}: {type(error).__name__}: {error}"
        )

    def close(self) -> None:
        for env in self.envs:
            env.close()
