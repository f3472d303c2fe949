"""The two interfaces behind every environment: a task, and many copies of its physics."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

import numpy as np
from gymnasium import spaces

from eairl.envs.layout import Layout
from eairl.envs.world import World
from eairl.errors import EairlError


class Simulator(ABC):
    """`count` copies of one task. It keeps no clock and never resets by itself."""

    count: int
    observation_space: spaces.Space
    action_space: spaces.Space
    layout: Layout
    dt: float = 0.05  # seconds a step
    saved: tuple[str, ...] = ()  # the attributes that hold the whole state; none if it cannot be saved

    @abstractmethod
    def reset(self, copies: np.ndarray, seeds: Sequence[int]) -> None:
        """Start a new episode in each of `copies`, as Gymnasium's `reset(seed=...)` would."""

    @abstractmethod
    def step(self, actions: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The true rewards, terminations and the simulator's own truncations, (count,) each."""

    @abstractmethod
    def observe(self) -> np.ndarray:
        """A new array of flat observations, (count, columns)."""

    def restore(self, observations: np.ndarray) -> bool:
        """Put each copy in the state that its observation shows; False where observations do not tell the state."""
        return False

    def render(self, width: int, height: int) -> np.ndarray:
        """The first copy as (height, width, 3) bytes."""
        raise EairlError("This environment cannot be drawn.")

    def close(self) -> None:  # noqa: B027
        pass


class Task(ABC):
    """One definition, which serves both the batched path and `gymnasium.make`."""

    horizon: int = 1000
    world: World = World()
    evaluation_episodes: int = 20

    @property
    def has_reward(self) -> bool:
        """Without one, the simulator pays NaN."""
        return True

    @abstractmethod
    def simulator(self, count: int, threads: int, world: World) -> Simulator:
        """Copies of the task, with `world` applied on top of the task's own."""
