"""What every reward is: a payment for each step, and another for each step after a true end."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from pathlib import Path
from typing import Self

import numpy as np

from eairl.envs import Layout
from eairl.errors import EairlError
from eairl.files import read_tensors
from eairl.rl.trajectories import StepRows, Trajectories

FORMULA_FILE, NETWORK_FILE = "reward.yaml", "reward.safetensors"
YAML_SUFFIXES = (".yaml", ".yml")

RewardFunction = Callable[[np.ndarray, np.ndarray], np.ndarray]
"""Rows of flat observations and of the environment's actions to a reward for each, such as `Reward.values`."""


class Reward(ABC):
    layout: Layout

    @abstractmethod
    def pay(self, steps: StepRows) -> np.ndarray:
        """The reward of each step."""

    @abstractmethod
    def after_end(self, steps: StepRows) -> np.ndarray | float:
        """What every later step is paid, for ever, if this step is a true end."""

    @abstractmethod
    def moved_to(self, layout: Layout, env: str) -> Self:
        """This reward reading another environment's columns: by name, or by position where they have no names."""

    def parts(self, steps: StepRows) -> dict[str, np.ndarray]:
        """`pay`, term by term."""
        return {"reward": self.pay(steps)}

    def ranked_inputs(self) -> list[tuple[str, float]]:
        """Each input's share of the reward, largest first."""
        return []

    def save(self, path: str | Path) -> None:
        raise EairlError("A reward that is a Python function cannot be saved.")

    def values(
        self, observations: np.ndarray, actions: np.ndarray, previous_actions: np.ndarray | None = None
    ) -> np.ndarray:
        """The reward for rows of flat observations and of the environment's actions."""
        states, units = np.asarray(observations, np.float32), self.layout.encode(np.asarray(actions))
        previous = units if previous_actions is None else self.layout.encode(np.asarray(previous_actions))
        return self.pay(StepRows(states, units, states, previous))

    def earnings(self, played: Trajectories, horizon: int) -> np.ndarray:
        """Each episode's mean reward a step. One that truly ended goes on being paid for its end until `horizon`."""
        after = np.maximum(horizon - played.lengths, 0) * played.terminated
        ending = self.after_end(played.steps.take(played.last_rows))
        return (played.means(self.pay(played.steps)) * played.lengths + after * ending) / (played.lengths + after)

    @staticmethod
    def load(path: str | Path) -> Reward:
        """From a formula's YAML file, a weight file, or a run folder that holds either."""
        from eairl.rewards.formula_file import formula_of, read_formula
        from eairl.rewards.network import NetworkReward

        path = Path(path)
        if path.is_dir():
            path /= FORMULA_FILE if (path / FORMULA_FILE).exists() else NETWORK_FILE
        if path.suffix.lower() in YAML_SUFFIXES:
            return read_formula(path)
        description = read_tensors(path, "reward")[1]
        return formula_of(description, path) if "terms" in description else NetworkReward.load(path)


class FunctionReward(Reward):
    """A user's function, given the observations that the steps reached. As in Gymnasium, an end pays no more."""

    def __init__(self, function: RewardFunction, layout: Layout) -> None:
        self.function, self.layout = function, layout

    def pay(self, steps: StepRows) -> np.ndarray:
        paid = np.asarray(self.function(steps.next_observations.copy(), self.layout.decode(steps.actions)), np.float64)
        if paid.shape != (len(steps.actions),):
            raise EairlError(
                f"The reward function was given {len(steps.actions)} rows, and returned shape {paid.shape}.\n"
                "It takes arrays of observations and actions with a row for each step, and returns a number for each."
            )
        return paid

    def after_end(self, steps: StepRows) -> float:
        return 0.0

    def moved_to(self, layout: Layout, env: str) -> Self:
        return type(self)(self.function, layout)


def reward_in(reward: Reward | RewardFunction | str | Path, layout: Layout, env: str) -> Reward:
    """Whatever a user gave as a reward, reading `env`'s columns."""
    if isinstance(reward, str | Path):
        reward = Reward.load(reward)
    return reward.moved_to(layout, env) if isinstance(reward, Reward) else FunctionReward(reward, layout)


def renaming(old: Layout, new: Layout, reads: set[str], env: str) -> dict[str, str]:
    """The name in `new` of each column that a reward `reads` in `old`, where they are matched by position."""
    names: dict[str, str] = {}
    if (old.numbered or new.numbered) and not reads.isdisjoint(old.observation_names):
        if old.observation_size != new.observation_size:
            old.require_fit(new, "this reward", env)
        names |= zip(old.observation_names, new.observation_names, strict=True)
    numbered_actions = old.numbered or new.numbered or "action_0" in (old.action_names[0], new.action_names[0])
    if numbered_actions and not reads.isdisjoint(old.action_names):
        old.require_fit(new, "this reward", env)
        names |= zip(old.action_names, new.action_names, strict=True)
    return names
