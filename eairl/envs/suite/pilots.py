"""Hand-written demonstrators: functions from one observation to one action."""

import zlib
from types import SimpleNamespace

import numpy as np


def arm(seen: np.ndarray) -> np.ndarray:
    """An unhurried, slightly shaky operator of `eairl/Arm-v0`."""
    x, y, z = seen[9:12] - [0, 0, 0.3]
    elbow = 2 * np.arccos(min(np.sqrt(x * x + y * y + z * z), 0.595) / 0.6)
    wanted = np.array([np.arctan2(y, x), -np.arctan2(z, np.hypot(x, y)) - elbow / 2, elbow])
    shake = np.random.default_rng(zlib.crc32(seen.tobytes())).normal(0, 0.02, 3)  # the same in every recording
    return seen[:3] + np.clip(wanted - seen[:3], -0.2, 0.2) + shake


def car(seen: np.ndarray) -> list[float]:
    """Full power in the direction of travel."""
    return [1.0 if seen[1] > 0 else -1.0]


def lander(seen: np.ndarray) -> int:
    """Gymnasium's own heuristic for `LunarLander-v3`."""
    from gymnasium.envs.box2d.lunar_lander import heuristic

    return int(heuristic(SimpleNamespace(unwrapped=SimpleNamespace(continuous=False)), seen))
