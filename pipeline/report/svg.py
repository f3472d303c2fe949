"""Matplotlib figures as SVG that is the same each time, and that follows the reader's light or dark theme."""

import io
import math
import re
import warnings
from collections.abc import Callable, Sequence
from typing import Any

import matplotlib.style
from matplotlib.axes import Axes
from matplotlib.figure import Figure as Canvas

from pipeline.report.document import Figure

INK, PAPER = "#1f2328", "#fefefe"

# The page defines both variables; a file shown alone falls back on the light colours.
_THEMED = {INK: f"var(--ink, {INK})", PAPER: f"var(--paper, {PAPER})"}
_STYLE: dict[str, Any] = {
    "svg.fonttype": "none",
    "text.parse_math": False,
    "font.size": 9,
    "font.sans-serif": ["DejaVu Sans", "Verdana"],
    "axes.titlesize": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.facecolor": "none",
    "axes.formatter.useoffset": False,
    "figure.facecolor": PAPER,
    "grid.alpha": 0.12,
    "legend.frameon": False,
    **dict.fromkeys(
        ["text.color", "axes.edgecolor", "axes.labelcolor", "xtick.color", "ytick.color", "grid.color"], INK
    ),
}


def draw(
    name: str,
    caption: str,
    panels: int,
    panel_size: tuple[float, float],
    columns: int,
    paint: Callable[[Canvas, Sequence[Axes]], None],
) -> Figure:
    """A grid of `panels`, each `panel_size` inches, filled in by `paint`."""
    columns = min(columns, panels)
    rows = math.ceil(panels / columns)
    with matplotlib.style.context(["default", _STYLE | {"svg.hashsalt": name}]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # the browser draws the text, with its own fonts
        canvas = Canvas((panel_size[0] * columns + 0.8, panel_size[1] * rows + 0.3), layout="constrained")
        paint(canvas, [canvas.add_subplot(rows, columns, place + 1) for place in range(panels)])
        file = io.StringIO()
        canvas.savefig(file, format="svg", metadata=dict.fromkeys(["Date", "Creator", "Format", "Type"]))
    return Figure(name, caption, _for_a_page(file.getvalue()))


def _for_a_page(svg: str) -> str:
    def edit(tag: re.Match[str]) -> str:
        # Groups are numbered alike in every figure, and a page's ids must be unique.
        edited = re.sub(r'^<g id="[^"]*"', "<g", tag[0])
        return re.sub("|".join(_THEMED), lambda colour: _THEMED[colour[0]], edited)

    return re.sub(r"<[^>]+>", edit, svg[svg.index("<svg") :])
