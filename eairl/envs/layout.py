"""What the columns of an environment's observations and actions are."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from gymnasium import spaces

from eairl.envs.spaces import column_names
from eairl.errors import EairlError

MOST_COLUMNS = 4096


@dataclass(frozen=True)
class Layout:
    """Networks see *unit* actions: one-hot if discrete, else clipped to the bounds and scaled to [-1, 1].

    `encode` is the one rule that clips the expert's actions and the learner's.
    """

    observation_names: tuple[str, ...]
    action_names: tuple[str, ...]
    action_shape: tuple[int, ...] = ()
    action_low: tuple[float, ...] = ()
    action_high: tuple[float, ...] = ()
    first_choice: int | None = None  # None unless actions are discrete
    action_centre: tuple[float, ...] = ()  # what a unit action of 0 means, where not the middle of the bounds

    @classmethod
    def of(
        cls,
        observation_space: spaces.Space,
        action_space: spaces.Space,
        observation_names: Sequence[str] = (),
        action_names: Sequence[str] = (),
    ) -> Layout:
        if not isinstance(action_space, spaces.Box | spaces.Discrete):
            raise EairlError(f"{type(action_space).__name__} actions are not supported. Use Box or Discrete.")
        names = (
            _checked("observation", observation_names, column_names(observation_space)),
            _checked("action", action_names, column_names(action_space, "action")),
        )
        if observation_names or action_names:
            name, count = Counter(names[0] + names[1]).most_common(1)[0]
            if count > 1:
                raise EairlError(f"{count} columns are named {name!r}. Give each observation and action its own name.")
        if isinstance(action_space, spaces.Discrete):
            return cls(*names, first_choice=int(action_space.start))
        low, high = (tuple(bound.ravel().astype(float).tolist()) for bound in (action_space.low, action_space.high))
        return cls(*names, action_space.shape, low, high)

    @property
    def discrete(self) -> bool:
        return self.first_choice is not None

    @property
    def numbered(self) -> bool:
        """Whether the observation's columns have only numbers, which mean nothing in another layout."""
        return self.observation_names[0] == "obs_0"

    @property
    def observation_size(self) -> int:
        return len(self.observation_names)

    @property
    def action_size(self) -> int:
        return len(self.action_names)

    def with_units_of(self, source: Layout) -> Layout:
        """This layout for a model made in `source`: within the same bounds, its unit actions keep their meaning."""
        same_bounds = (self.action_low, self.action_high) == (source.action_low, source.action_high)
        return replace(self, action_centre=source.action_centre) if same_bounds else self

    @cached_property
    def action_scaling(self) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
        """Low, high, centre and the size of one unit. A column without two bounds is not rescaled."""
        low, high = np.array(self.action_low, np.float32), np.array(self.action_high, np.float32)
        bounded = np.isfinite(low) & np.isfinite(high) & (high > low)
        half_low, half_high = np.where(bounded, low, -1) / 2, np.where(bounded, high, 1) / 2
        if self.action_centre:
            centre = np.array(self.action_centre, np.float32)
            return low, high, centre, np.where(bounded, np.maximum(high - centre, centre - low), np.float32(1))
        return low, high, half_high + half_low, half_high - half_low

    def encode(self, actions: np.ndarray) -> np.ndarray:
        """Environment actions (rows, ...) as unit actions (rows, action_size)."""
        if self.first_choice is not None:
            return (np.reshape(actions, (-1, 1)) - self.first_choice == np.arange(self.action_size)).astype(np.float32)
        low, high, centre, unit = self.action_scaling
        clipped = np.reshape(actions, (-1, self.action_size)).clip(low, high)
        return ((clipped - centre) / unit).astype(np.float32, copy=False)

    def decode(self, units: np.ndarray) -> np.ndarray:
        """A network's outputs (rows, action_size) as actions that the environment takes."""
        if self.first_choice is not None:
            return units.argmax(axis=1) + self.first_choice
        low, high, centre, unit = self.action_scaling
        return np.minimum(np.maximum(units * unit + centre, low), high).reshape(-1, *self.action_shape)

    def require_fit(self, other: Layout, subject: str, env: str) -> None:
        """Refuse `subject`, which has this layout, unless it has the shapes of the environment's, `other`."""
        if self.observation_size != other.observation_size:
            sizes = f"{self.observation_size} observation columns against {other.observation_size}"
        elif (self.discrete, self.action_size) != (other.discrete, other.action_size):
            sizes = f"{self._actions_in_words()} against {other._actions_in_words()}"
        else:
            return
        raise EairlError(f"{env} does not fit {subject}: {sizes} in {env}. Name the environment that matches.")

    def require_learnable(self, env: str) -> None:
        if self.observation_size > MOST_COLUMNS:
            raise EairlError(
                f"{env} has {self.observation_size:,} observation columns, and eairl learns from at most "
                f"{MOST_COLUMNS:,}.\nImages are not supported. Observe the state, or features from an encoder."
            )

    def _actions_in_words(self) -> str:
        return f"{self.action_size} {'discrete actions' if self.discrete else 'action columns'}"


def _checked(kind: str, given: Sequence[str], numbered: list[str]) -> tuple[str, ...]:
    if isinstance(given, str) or not all(isinstance(name, str) and name for name in given):
        raise EairlError(f"{kind}_names must be a list of names, one for each column, not {given!r}.")
    if given and len(given) != len(numbered):
        raise EairlError(f"{kind}_names has {len(given)} names for {len(numbered)} columns. Name each column once.")
    return tuple(given or numbered)
