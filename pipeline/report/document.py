"""What a report is made of. Every string is plain text, which each writer escapes for its own format."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Heading:
    level: int
    text: str


@dataclass(frozen=True)
class Paragraph:
    text: str
    warning: bool = False


@dataclass(frozen=True)
class Cell:
    text: str = ""
    detail: str = ""  # follows the text, less prominently
    style: Literal["plain", "best", "missing"] = "plain"
    score: float | None = None  # the one that `text` shows


@dataclass(frozen=True)
class ReportTable:
    """The first column names each row."""

    header: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    numeric: bool = True


@dataclass(frozen=True)
class Figure:
    name: str  # its path under figures/, without the suffix
    caption: str
    svg: str


Block = Heading | Paragraph | ReportTable | Figure


def printable(text: str) -> str:
    """One line, without the control characters that XML forbids and terminals obey."""
    return "".join(character if character.isprintable() else " " for character in text)
