"""Line charts, input rankings, terms and reward maps, from plain numbers."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure as Canvas
from matplotlib.patheffects import withStroke
from matplotlib.ticker import EngFormatter, MaxNLocator, PercentFormatter

from eairl.envs import maze
from eairl.envs.world import Wall
from pipeline.report.document import Figure, printable
from pipeline.report.regions import RegionView
from pipeline.report.svg import INK, draw

# Each stands out on both a light and a dark page.
_COLOURS = ("#2f81d6", "#e06c00", "#12a079", "#cc6fb0", "#b39700", "#8b72e8", "#dc4b56", "#35aec4")
_DASHES = ("-", "--", "-.", ":")
_GREY = "#7d8590"
_RANKED_INPUTS, _REGION_CELLS = 8, 80


@dataclass(frozen=True)
class Line:
    """A mean, in a band from `low` to `high`."""

    label: str
    place: int  # the method's place in the study, which fixes its colour in every chart
    x: np.ndarray
    mean: np.ndarray
    low: np.ndarray
    high: np.ndarray


@dataclass(frozen=True)
class Plot:
    title: str
    lines: Sequence[Line]
    levels: Mapping[str, float] = field(default_factory=dict)


@dataclass(frozen=True)
class Ranking:
    title: str
    place: int
    shares: Mapping[str, Sequence[float]]  # each input's, by seed


@dataclass(frozen=True)
class RewardMap:
    title: str
    values: np.ndarray  # (y, x), over the maze's box
    walls: Sequence[Wall]
    paths: Sequence[np.ndarray]  # (steps, 2) each


@dataclass(frozen=True)
class TermBars:
    title: str
    labels: Sequence[str]
    paid: Mapping[str, Sequence[float]]  # to each kind of behaviour, by term


def line_chart(name: str, caption: str, plots: Sequence[Plot], x_label: str, counts: bool = False) -> Figure:
    """With `counts`, x takes a few whole values, which are marked on a logarithmic axis."""

    def paint(canvas: Canvas, panels: Sequence[Axes]) -> None:
        legend = {}
        for axes, plot in zip(panels, plots, strict=True):
            for line in plot.lines:
                dashes = _DASHES[line.place // len(_COLOURS) % len(_DASHES)]
                marker = "o" if counts or len(line.x) == 1 else ""
                colour = _colour(line.place)
                (legend[line.label],) = axes.plot(line.x, line.mean, c=colour, ls=dashes, lw=1.4, marker=marker, ms=4)
                if (line.high > line.low).any():
                    axes.fill_between(line.x, line.low, line.high, color=colour, alpha=0.16, lw=0)
            for (label, level), dashes in zip(plot.levels.items(), ("--", ":"), strict=False):
                legend[label] = axes.axhline(level, color=INK, ls=dashes, lw=0.9, alpha=0.7)
            if counts:
                ticks = sorted({int(count) for line in plot.lines for count in line.x})
                axes.set_xscale("log")
                axes.set_xticks(ticks, map(str, ticks))
                axes.minorticks_off()
            else:
                axes.xaxis.set(major_locator=MaxNLocator(5), major_formatter=EngFormatter(sep=""))
                axes.set_xlim(left=0)
            axes.set(title=_label(plot.title), xlabel=x_label)
            axes.grid()
        canvas.legend(legend.values(), map(_label, legend), loc="outside right upper")

    labels = len({line.label for plot in plots for line in plot.lines})
    size = (6.0 if len(plots) == 1 else 4.2, max(2.7, 0.2 * (labels + 2)))
    return draw(name, caption, len(plots), size, 2, paint)


def ranking_chart(name: str, caption: str, rankings: Sequence[Ranking]) -> Figure:
    def paint(canvas: Canvas, panels: Sequence[Axes]) -> None:
        for axes, ranking in zip(panels, rankings, strict=True):
            inputs = sorted(ranking.shares, key=lambda key: -np.mean(ranking.shares[key]))[:_RANKED_INPUTS]
            shares, rows = np.array([ranking.shares[key] for key in inputs]), np.arange(len(inputs))
            axes.barh(rows, shares.mean(axis=1), 0.7, color=_colour(ranking.place))
            if shares.shape[1] > 1:
                axes.plot(shares.ravel(), rows.repeat(shares.shape[1]), "o", color=INK, ms=2, clip_on=False)
            axes.set_yticks(rows, map(_label, inputs))
            axes.set(title=_label(ranking.title), xlim=(0, 1), xticks=[0, 0.5, 1], ylim=(longest - 0.5, -0.5))
            axes.xaxis.set_major_formatter(PercentFormatter(1))
            axes.tick_params("y", length=0)

    longest = min(_RANKED_INPUTS, max(len(ranking.shares) for ranking in rankings))
    return draw(name, caption, len(rankings), (2.2, 0.45 + 0.19 * longest), 4, paint)


def reward_map_chart(name: str, caption: str, maps: Sequence[RewardMap]) -> Figure:
    def paint(canvas: Canvas, panels: Sequence[Axes]) -> None:
        box = (maze.LOW, maze.HIGH, maze.LOW, maze.HIGH)
        outline = [withStroke(linewidth=2.4, foreground="black")]
        for axes, shown in zip(panels, maps, strict=True):
            scaled = (shown.values - shown.values.min()) / (np.ptp(shown.values) or 1)
            image = axes.imshow(scaled, origin="lower", extent=box, vmin=0, vmax=1, interpolation="none")
            for x1, y1, x2, y2 in shown.walls:
                axes.plot([x1, x2], [y1, y2], color=_GREY, lw=7, solid_capstyle="round")
            for path in shown.paths:
                axes.plot(*path.T, color="white", lw=1.2, path_effects=outline)
            axes.plot(*maze.START, "o", color="white", mec="black", ms=6)
            axes.plot(*maze.GOAL, "*", color="#f85149", mec="black", ms=12, zorder=1.5)
            axes.set(title=_label(shown.title), xlim=box[:2], ylim=box[2:])
            axes.set_axis_off()
        scale = canvas.colorbar(image, ax=list(panels), shrink=0.7 / math.ceil(len(maps) / 4), aspect=20, pad=0.02)
        scale.set_ticks([0, 1], labels=["lowest", "highest"])
        assert scale.solids is not None
        scale.solids.set_rasterized(True)

    return draw(name, caption, len(maps), (2.2, 2.3), 4, paint)


def term_chart(name: str, caption: str, runs: Sequence[TermBars], kinds: Sequence[str]) -> Figure:
    """`kinds` of behaviour are the demonstrations, a policy and aimless behaviour, in that order."""

    def paint(canvas: Canvas, panels: Sequence[Axes]) -> None:
        legend: dict[str, Any] = {}
        for axes, run in zip(panels, runs, strict=True):
            rows = np.arange(len(run.labels))
            for offset, kind, colour in zip((-0.27, 0, 0.27), kinds, (*_COLOURS[:2], _GREY), strict=True):
                if kind in run.paid:
                    legend[kind] = axes.barh(rows + offset, run.paid[kind], 0.25, color=colour)
                    axes.bar_label(
                        legend[kind], [f"{value:z.2f}".replace("-", "−") for value in run.paid[kind]], padding=2, size=7
                    )
            axes.axvline(0, color=INK, lw=0.8)
            axes.set_yticks(rows, [_label(label, 40) for label in run.labels])
            axes.set(title=_label(run.title), ylim=(longest - 0.5, -0.5))
            axes.use_sticky_edges = False
            axes.margins(x=0.18)
            axes.spines["left"].set_visible(False)
            axes.tick_params("y", length=0)
        canvas.legend(legend.values(), legend, loc="outside upper center", ncols=len(legend))

    longest = max(len(run.labels) for run in runs)
    return draw(name, caption, len(runs), (5.2, 0.6 + 0.45 * longest), 2, paint)


def region_chart(name: str, caption: str, views: Sequence[tuple[str, RegionView]]) -> Figure:
    def paint(canvas: Canvas, panels: Sequence[Axes]) -> None:
        for axes, (title, view) in zip(panels, views, strict=True):
            stray, box = view.stray(_REGION_CELLS, _REGION_CELLS), tuple(view.limits.T.ravel())
            axes.imshow(-stray, origin="lower", extent=box, aspect="auto")
            if stray.min() < (edge := stray.max() / 100):
                axes.contour(stray, [edge], origin="lower", extent=box, colors="black", linewidths=0.7)
            axes.plot(*view.points.T, ".", color="black", ms=2)
            axes.set(title=_label(title), xlabel=_label(view.names[0]), ylabel=_label(view.names[1]))
            axes.yaxis.set_visible(bool(view.names[1]))

    return draw(name, caption, len(views), (2.7, 2.7), 4, paint)


def _colour(place: int) -> str:
    return _COLOURS[place % len(_COLOURS)]


def _label(text: str, letters: int = 32) -> str:
    """Short enough to leave its panel room."""
    line = printable(text)
    return line if len(line) <= letters else f"{line[: letters - 12]}…{line[-11:]}"
