"""Random streams. Training, recording and evaluation never share an episode's seed."""

import zlib

import numpy as np

from eairl.errors import EairlError

# Evaluation episodes use the seeds from here up; every other episode's seed is below.
FIRST_EVALUATION_SEED = 2**31


def stream(seed: int, purpose: str) -> np.random.Generator:
    """An independent generator for each purpose, so that adding a user of randomness changes no other."""
    if seed < 0:
        raise EairlError(f"The seed must be 0 or more, not {seed}.")
    return np.random.default_rng([seed, zlib.crc32(purpose.encode())])


def episode_seeds(rng: np.random.Generator, count: int) -> list[int]:
    return rng.integers(FIRST_EVALUATION_SEED, size=count).tolist()
