"""Gymnasium's Pendulum-v1, in NumPy."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from gymnasium import spaces

from eairl.envs.layout import Layout
from eairl.envs.task import Simulator, Task
from eairl.envs.world import World
from eairl.errors import EairlError

MAX_SPEED, MAX_TORQUE, DT = 8.0, 2.0, 0.05


@dataclass(frozen=True)
class Pendulum(Task):
    world: World = World()  # noqa: RUF009
    horizon = 200
    evaluation_episodes = 1000  # its starts vary widely

    def simulator(self, count: int, threads: int, world: World) -> Simulator:
        changes = ("mass", "length", "gravity", "motor")
        world.refuse_changes_beyond(changes, "the pendulum")
        if any(isinstance(getattr(world, change), dict) for change in changes):
            raise EairlError("The pendulum has one part, so each world setting is a number, such as world.mass=2.")
        return PendulumSimulator(count, *(getattr(self.world, change) * getattr(world, change) for change in changes))


class PendulumSimulator(Simulator):
    saved = ("angle", "speed")

    def __init__(self, count: int, mass: float, length: float, gravity: float, motor: float) -> None:
        self.count, self.length = count, length
        self.gravity_gain, self.torque_gain = 15.0 * gravity / length, 3.0 * motor / (mass * length**2)
        high = np.array([1, 1, MAX_SPEED], np.float32)
        self.observation_space = spaces.Box(-high, high)
        self.action_space = spaces.Box(-MAX_TORQUE, MAX_TORQUE, (1,))
        self.layout = Layout.of(self.observation_space, self.action_space, ["cos", "sin", "speed"], ["torque"])
        self.angle, self.speed = np.zeros(count), np.zeros(count)
        self._never = np.zeros(count, bool)

    def reset(self, copies: np.ndarray, seeds: Sequence[int]) -> None:
        for copy, rng in zip(copies, map(np.random.default_rng, seeds), strict=True):
            self.angle[copy], self.speed[copy] = rng.uniform(-np.pi, np.pi), rng.uniform(-1, 1)

    def step(self, actions: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        torque = np.minimum(np.maximum(actions[:, 0], -MAX_TORQUE), MAX_TORQUE)
        costs = ((self.angle + np.pi) % (2 * np.pi) - np.pi) ** 2 + 0.1 * self.speed**2 + 0.001 * torque**2
        speed = self.speed + (self.gravity_gain * np.sin(self.angle) + self.torque_gain * torque) * DT
        self.speed = np.minimum(np.maximum(speed, -MAX_SPEED), MAX_SPEED)
        self.angle = self.angle + self.speed * DT
        return -costs, self._never, self._never

    def observe(self) -> np.ndarray:
        observations = np.empty((self.count, 3), np.float32)
        observations[:, 0], observations[:, 1], observations[:, 2] = np.cos(self.angle), np.sin(self.angle), self.speed
        return observations

    def restore(self, observations: np.ndarray) -> bool:
        cos, sin, self.speed = observations.astype(np.float64).T
        self.angle = np.arctan2(sin, cos)
        return True

    def render(self, width: int, height: int) -> np.ndarray:
        rows, columns = np.mgrid[:height, :width]
        points = (height / 2 - rows + 1j * (width / 2 - columns)) * 2.6 * self.length / min(width, height)
        along_rod = points * np.exp(-1j * self.angle[0])
        on_rod = abs(along_rod - along_rod.real.clip(0, self.length)) < 0.1
        return np.where(on_rod[..., None], [204, 77, 77], 255).astype(np.uint8)
