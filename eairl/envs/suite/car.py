"""A changed world for Gymnasium's continuous mountain car."""

from typing import Any

from gymnasium.envs.classic_control import Continuous_MountainCarEnv


class ReversedCar(Continuous_MountainCarEnv):
    """Its motor is wired backwards, and has four fifths of the power."""

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.power *= -0.8
