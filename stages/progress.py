"""Progress on stderr: a bar in a terminal, and lines of a fixed shape when piped."""

import math
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import rich.progress

    from eairl.demos.data import Episode
    from eairl.job import Progress

_SECONDS_BETWEEN_LINES = 2.0


class Meter:
    """A line reads `progress 8192/600000 return=-1204.31 left=35s`, with `?` for what is not known yet.

    In a run of several phases, each counts its own steps, and a line ends with `phase=NAME`.
    """

    def __init__(self, label: str, bar: rich.progress.Progress | None, episodes: int | None) -> None:
        self._label, self._bar, self._episodes = label, bar, episodes
        self._first: tuple[float, int] | None = None  # a resumed run does not start from 0
        self._last_line = -_SECONDS_BETWEEN_LINES
        self._recorded, self._reward_sum = 0, 0.0
        self._phase = ""

    def on_progress(self, progress: Progress) -> None:
        if (phase := progress.phase.strip()) != self._phase:
            self._phase, self._first, self._last_line = phase, None, -_SECONDS_BETWEEN_LINES
            if self._bar is not None:
                self._bar.reset(self._bar.task_ids[0], description=phase or self._label, status="starting")
        self._show(progress.steps, progress.total_steps, progress.metrics.get("return_mean"))

    def on_episode(self, episode: Episode) -> None:
        self._recorded += 1
        self._reward_sum += float(episode.rewards.sum())
        mean = self._reward_sum / self._recorded
        self._show(self._recorded, self._episodes or self._recorded, None if math.isnan(mean) else mean)

    def on_count(self, done: int, total: int) -> None:
        self._show(done, total, None)

    def _show(self, done: int, total: int, true_return: float | None) -> None:
        now = time.monotonic()
        started, done_before = self._first = self._first or (now, done)
        left = (total - done) * (now - started) / (done - done_before) if done > done_before else None
        shown = "?" if true_return is None else f"{true_return:.2f}"
        if self._bar is not None:
            clock = "?" if left is None else timedelta(seconds=round(left))
            self._bar.update(self._bar.task_ids[0], completed=done, total=total, status=f"return {shown}  {clock} left")
        elif done == total or now - self._last_line >= _SECONDS_BETWEEN_LINES:
            self._last_line = now
            seconds = "?" if left is None else f"{left:.0f}s"
            phase = f" phase={self._phase.replace(' ', '-')}" if self._phase else ""
            print(f"progress {done}/{total} return={shown} left={seconds}{phase}", file=sys.stderr, flush=True)


@contextmanager
def progress_meter(label: str, episodes: int | None = None) -> Iterator[Meter]:
    if not sys.stderr.isatty():
        yield Meter(label, None, episodes)
        return
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn

    columns = TextColumn("{task.description}"), BarColumn(), TaskProgressColumn(), TextColumn("{task.fields[status]}")
    with Progress(*columns, console=Console(stderr=True), transient=True, refresh_per_second=4) as bar:
        bar.add_task(label, total=None, status="starting")
        yield Meter(label, bar, episodes)
