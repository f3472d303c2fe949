"""How the commands show a reward: its formula, its verdict, its terms and a picture of any learned one."""

import shutil
import textwrap
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from stages.printing import printable

if TYPE_CHECKING:
    from pipeline.artifacts.runs import Run
    from pipeline.report.regions import RegionView

_WHO = {"demonstrations": "demonstrations", "aimless": "aimless", "old": "old policy", "new": "new policy"}
_COLUMNS, _ROWS = 48, 16


def print_reward(run: Run) -> None:
    from pipeline.commands.inspecting import describe_reward
    from pipeline.report.regions import region_views

    reward, formula = describe_reward(run), run.formula()
    print_judged(reward)
    if reward["reward_edited"]:
        _print_labelled("verdict", f"none, as {run.reward_file} has been edited. Run `eairl check` with --demos.")
    elif formula and reward["verdict"] is None:
        _print_labelled("verdict", "none yet. Run `eairl check`.")
    if reward["demos_left_out"] is not None:
        count = f"{reward['demos_left_out']:,} of {reward['demos_looked_at']:,} demonstrations"
        _print_labelled("left out", f"{count}, as failures" if reward["demos_left_out"] else count)
    for view in region_views(formula) if formula else ():
        print("", *map(printable, _drawn(view)), sep="\n")


def print_judged(reward: Mapping[str, Any]) -> None:
    if reward["formula"]:
        print(f"formula   {printable(reward['formula'])}")
    if reward["verdict"]:
        _print_labelled("verdict", f"{reward['verdict']}: {reward['reason']}")


def print_findings(findings: list[dict[str, Any]]) -> None:
    if findings:
        print("\nkept  The demonstrations")
    for finding in findings:
        print(printable(f"{finding['kept']:z4.0%}  {finding['trait']}{'' if finding['came_back'] else '  (lost)'}"))


def print_terms(terms: Mapping[str, Mapping[str, float]]) -> None:
    from pipeline.report.terms import term_rows

    columns = [who for who in _WHO if who in terms]
    rows = [["paid a step", *(_WHO[who] for who in columns)], *term_rows(terms, columns)]
    if len(rows) > 1:
        lines = [list(map(printable, row)) for row in rows]
        first, *widths = (max(map(len, column)) for column in zip(*lines, strict=True))
        print()
        for label, *values in lines:
            print(label.ljust(first), *map(str.rjust, values, widths, strict=True), sep="  ")


def _print_labelled(label: str, text: str) -> None:
    width = max(shutil.get_terminal_size((10_000, 0)).columns, 40)
    print(textwrap.fill(f"{label:<10}{printable(text)}", width, subsequent_indent=" " * 10, break_long_words=False))


def _drawn(view: RegionView) -> list[str]:
    import numpy as np

    from eairl.rewards.terms import number

    (left, bottom), (right, top) = ([number(value, 3) for value in corner] for corner in view.limits)
    rows, across, up = _ROWS if view.names[1] else 1, *view.names
    # A thin region would fall between the cells' centres.
    half_cell = np.linalg.norm(np.ptp(view.limits, axis=0) / view.scale / (_COLUMNS, _ROWS)) / 2
    cells = np.where(view.stray(_COLUMNS, rows)[::-1] <= max(half_cell - view.within, 0), "#", "·")
    labels = {0: top, rows // 2: up, rows - 1: bottom} if up else {}
    margin = max(map(len, labels.values()), default=0)
    lines = [f"{labels.get(place, ''):>{margin}} {''.join(row)}" for place, row in enumerate(cells)]
    axis = f"{'':{margin}} {left}{across.center(_COLUMNS - len(left) - len(right))}{right}"
    return [f"{view.title} is 0 at #, and grows with the distance from there:", *lines, axis]
