"""What the user and the environment say about how to read a log."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from eairl.demos.one_step import Physics
from eairl.demos.outside.keys import Keys


@dataclass(frozen=True)
class Hints:
    keys: Keys = field(default_factory=dict)
    labels: Sequence[str] = ()  # further columns to read, by which episodes are selected
    episode_length: int | None = None
    time_limit: int | None = None
    physics: Physics | None = None

    @property
    def columns(self) -> dict[str, Sequence[str]]:
        """The environment's names for them."""
        layout = self.physics and self.physics.info.layout
        return {"observations": layout.observation_names, "actions": layout.action_names} if layout else {}
