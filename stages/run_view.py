"""What `eairl run` shows: one live view in a terminal, plain lines when piped, and a summary."""

import os
import sys
from collections import Counter
from datetime import timedelta
from types import TracebackType
from typing import Self

from rich.console import Console, Group
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.table import Column, Table
from rich.text import Text

from pipeline.scheduler.status import StageStatus, State
from stages.printing import printable

_UNFINISHED = (State.WAITING, State.RUNNING)
_UNANNOUNCED = (State.WAITING, State.UP_TO_DATE, State.LEFT_OUT, State.SKIPPED)
_SKIPPED_NAMED = 5


class RunView:
    def __init__(self) -> None:
        self._console = Console()
        self._live = Live(console=self._console, auto_refresh=False, transient=True)
        self._announced: dict[str, State] = {}

    def __enter__(self) -> Self:
        if self._console.is_interactive:
            self._live.start()
        return self

    def __exit__(self, kind: type | None, error: BaseException | None, trace: TracebackType | None) -> None:
        self._live.stop()

    def update(self, stages: list[StageStatus]) -> None:
        for stage in stages:
            shown_live = stage.state is State.RUNNING and self._live.is_started
            if stage.state not in (*_UNANNOUNCED, self._announced.get(stage.name)) and not shown_live:
                self._announced[stage.name] = stage.state
                took = f" ({_clock(stage.seconds)})" if stage.state is State.RAN else ""
                self._console.print(Text(printable(f"{stage.state:<9}{stage.name}{took}")), soft_wrap=True)
        if self._live.is_started:
            self._live.update(_live_view(stages), refresh=True)


def print_summary(stages: list[StageStatus]) -> None:
    counts = Counter(stage.state for stage in stages)
    print(f"{len(stages)} stages:", ", ".join(f"{counts[state]} {state}" for state in State if counts[state]) or "none")
    for stage in stages:
        if stage.state is State.FAILED:
            print(printable(f"Failed: {stage.name}: {stage.problem}"), file=sys.stderr)
            if stage.log:
                print(printable(f"  Log: {os.path.relpath(stage.log)}"), file=sys.stderr)
    if skipped := [stage.name for stage in stages if stage.state is State.SKIPPED]:
        more = f" and {len(skipped) - _SKIPPED_NAMED} more" if len(skipped) > _SKIPPED_NAMED else ""
        print(printable(f"Skipped because of that: {', '.join(skipped[:_SKIPPED_NAMED])}{more}"), file=sys.stderr)


def _live_view(stages: list[StageStatus]) -> Group:
    done = sum(stage.state not in _UNFINISHED for stage in stages)
    overall = Table.grid(padding=(0, 2))
    overall.add_row(ProgressBar(len(stages), done, width=30), f"{done} of {len(stages)} stages")
    running = Table.grid(Column(no_wrap=True), Column(no_wrap=True), Column(ratio=1), padding=(0, 2), expand=True)
    for stage in stages:
        if stage.state is State.RUNNING:
            latest = Text(printable(stage.last_line()), "dim", no_wrap=True, overflow="ellipsis")
            running.add_row(Text(printable(stage.name), "cyan"), _clock(stage.seconds), latest)
    return Group(running, overall)


def _clock(seconds: float) -> str:
    return str(timedelta(seconds=round(seconds))).removeprefix("0:")
