"""Changes to a task's physics or structure, written as data."""

from collections.abc import Iterable

from pydantic import NonNegativeFloat, PositiveFloat

from eairl.errors import EairlError
from eairl.settings import Settings

Wall = tuple[float, float, float, float]


class World(Settings):
    """Each number multiplies the task's own value: for all parts, or in a mapping for those that its keys match."""

    mass: PositiveFloat | dict[str, PositiveFloat] = 1.0  # bodies, by their name or a joint's
    length: PositiveFloat | dict[str, PositiveFloat] = 1.0  # likewise
    friction: NonNegativeFloat | dict[str, NonNegativeFloat] = 1.0  # geoms
    damping: NonNegativeFloat | dict[str, NonNegativeFloat] = 1.0  # joints
    motor: float | dict[str, float] = 1.0  # actuators, by their name or their joint's
    gravity: float = 1.0
    walls: tuple[Wall, ...] | None = None  # (x1, y1, x2, y2) each; they replace the maze's inner walls

    def changes(self) -> list[str]:
        return list(self.model_dump(exclude_defaults=True))

    def refuse_changes_beyond(self, allowed: Iterable[str], task: str) -> None:
        for change in self.changes():
            if change not in allowed:
                raise EairlError(f"world.{change} does not apply to {task}. Leave it out.")
