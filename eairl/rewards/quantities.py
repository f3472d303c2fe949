"""What a reward can read: the environment's columns, and quantities derived from them.

Each derivation is a plain NumPy function of columns, so that an exported reward can carry its source.
"""

from collections.abc import Callable, Mapping, Sequence
from fnmatch import fnmatchcase
from typing import NamedTuple

import numpy as np

from eairl.envs import Layout
from eairl.errors import unknown
from eairl.rl.trajectories import StepRows

Angles = Mapping[str, tuple[str, str]]
"""Each angle's name, and the columns that hold its cosine and its sine."""


def angle(cos: np.ndarray, sin: np.ndarray) -> np.ndarray:
    return np.arctan2(sin, cos)


def heading(w: np.ndarray, x: np.ndarray, y: np.ndarray, z: np.ndarray) -> np.ndarray:
    return np.arctan2(2 * (w * z + x * y), 1 - 2 * (y * y + z * z))


def roll(w: np.ndarray, x: np.ndarray, y: np.ndarray, z: np.ndarray) -> np.ndarray:
    return np.arctan2(2 * (w * x + y * z), 1 - 2 * (x * x + y * y))


def pitch(w: np.ndarray, x: np.ndarray, y: np.ndarray, z: np.ndarray) -> np.ndarray:
    return np.arcsin(np.clip(2 * (w * y - z * x), -1, 1))


def forward(heading: np.ndarray, vx: np.ndarray, vy: np.ndarray) -> np.ndarray:
    return vx * np.cos(heading) + vy * np.sin(heading)


def sideways(heading: np.ndarray, vx: np.ndarray, vy: np.ndarray) -> np.ndarray:
    return vy * np.cos(heading) - vx * np.sin(heading)


def effort(actions: np.ndarray) -> np.ndarray:
    return np.square(actions).mean(axis=1)


def action_change(actions: np.ndarray, previous_actions: np.ndarray) -> np.ndarray:
    return np.square(actions - previous_actions).mean(axis=1)


class Derivation(NamedTuple):
    function: Callable[..., np.ndarray]
    arguments: tuple[str, ...]  # other quantities, or if `of_actions` the fields of `StepRows`
    is_angle: bool = False
    of_actions: bool = False


def derivations(layout: Layout, angles: Angles) -> dict[str, Derivation]:
    """A column of the environment's own keeps its name, and hides any derived quantity that would share it."""
    names = set(layout.observation_names)
    derived = {name: Derivation(angle, pair, True) for name, pair in angles.items() if names.issuperset(pair)}
    for body in (name.removesuffix("_qw") for name in layout.observation_names if name.endswith("_qw")):
        quaternion, velocity = tuple(f"{body}_q{axis}" for axis in "wxyz"), (f"{body}_vx", f"{body}_vy")
        if names.issuperset(quaternion):
            derived |= {
                f"{body}_{part.__name__}": Derivation(part, quaternion, True) for part in (heading, roll, pitch)
            }
        if names.issuperset(quaternion + velocity):  # MuJoCo gives a free body's velocity in the world's frame alone
            own = (f"{body}_heading", *velocity)
            derived |= {f"{body}_{part.__name__}": Derivation(part, own) for part in (forward, sideways)}
    derived["effort"] = Derivation(effort, ("actions",), of_actions=True)
    derived["action_change"] = Derivation(action_change, ("actions", "previous_actions"), of_actions=True)
    return {name: each for name, each in derived.items() if name not in names and name not in layout.action_names}


class Quantities:
    """The quantities on offer in one environment."""

    def __init__(self, layout: Layout, angles: Angles | None = None) -> None:
        self.layout, self.angles = layout, dict(angles or {})
        self.derived = derivations(layout, self.angles)
        self.observed = {name: column for column, name in enumerate(layout.observation_names)}
        self.acted = {name: column for column, name in enumerate(layout.action_names)}
        self.of_states = [*self.observed, *(name for name, each in self.derived.items() if not each.of_actions)]
        self.names = [*self.observed, *self.acted, *self.derived]

    def is_angle(self, name: str) -> bool:
        return name in self.derived and self.derived[name].is_angle

    def sources(self, name: str) -> set[str]:
        """The environment's columns behind a quantity."""
        if name not in self.derived:
            return {name}
        return set() if self.derived[name].of_actions else set().union(*map(self.sources, self.derived[name].arguments))

    def matching(self, patterns: Sequence[str], among: Sequence[str]) -> list[str]:
        for pattern in patterns:
            if not any(fnmatchcase(name, pattern) for name in among):
                raise unknown("column in reward.inputs", pattern, among)
        return [name for name in among if any(fnmatchcase(name, pattern) for pattern in patterns)]


class Readings(dict[str, np.ndarray]):
    """Each quantity's value for each step, worked out when first asked for. States are those that the steps reached."""

    def __init__(self, quantities: Quantities, steps: StepRows) -> None:
        self.quantities, self.steps = quantities, steps

    def __missing__(self, name: str) -> np.ndarray:
        quantities, steps = self.quantities, self.steps
        if name in quantities.observed:
            return steps.next_observations[:, quantities.observed[name]]
        if name in quantities.acted:
            return steps.actions[:, quantities.acted[name]]
        function, arguments, _, of_actions = quantities.derived[name]
        self[name] = function(*(getattr(steps, each) if of_actions else self[each] for each in arguments))
        return self[name]
