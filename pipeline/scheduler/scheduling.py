"""Running the stale stages in dependency order, several at a time."""

import time
from collections.abc import Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import contextmanager
from graphlib import TopologicalSorter
from pathlib import Path

from dvc.exceptions import DvcException
from dvc.stage import Stage

from eairl.errors import EairlError
from eairl.threads import thread_count
from pipeline.scheduler.cluster import ray_workers
from pipeline.scheduler.dvc_project import DvcProject, one_line, open_project
from pipeline.scheduler.process import killing_signal
from pipeline.scheduler.status import OnUpdate, StageStatus, State
from pipeline.scheduler.workers import Workers, local_workers

_UPDATE_SECONDS = 0.5


def run_stages(
    folder: Path = Path(),
    *,
    jobs: int | None = None,
    threads: int | None = None,
    ray_address: str | None = None,
    on_update: OnUpdate | None = None,
) -> list[StageStatus]:
    """Bring `folder`'s dvc.yaml up to date, `jobs` stages at a time, and say how each stage ended.

    A failed stage raises nothing: it is reported, and what depends on it is skipped.
    """
    if jobs is not None and jobs < 1:
        raise EairlError(f"jobs must be at least 1, not {jobs}.")
    thread_count(threads)
    with (
        open_project(folder.resolve()) as project,
        ray_workers(ray_address, project.logs, jobs, threads)
        if ray_address
        else local_workers(jobs, threads) as workers,
    ):
        return _Schedule(project, workers).run(on_update)


class _Schedule:
    def __init__(self, project: DvcProject, workers: Workers) -> None:
        self.project = project
        self.workers = workers
        self.status = {stage: StageStatus(stage.addressing) for stage in project.stages}
        self.order = TopologicalSorter(project.needs)
        self.order.prepare()
        self.chain_length = _chain_lengths(project)
        self.stale: list[Stage] = []
        self.running: dict[Future[int], tuple[Stage, float]] = {}

    def run(self, on_update: OnUpdate | None) -> list[StageStatus]:
        while True:
            self._start_what_can()
            if not self.running:
                break
            if on_update:
                on_update(list(self.status.values()))
            finished, _ = wait(self.running, _UPDATE_SECONDS, FIRST_COMPLETED)
            for stage, started in self.running.values():
                self.status[stage].seconds = time.monotonic() - started
            for future in finished:
                self._finish(future)
        for status in self.status.values():
            if status.state is State.WAITING:
                status.state = State.SKIPPED
        return list(self.status.values())

    def _start_what_can(self) -> None:
        while True:
            self._collect_stale()
            if not self.stale or len(self.running) == self.workers.jobs:
                return
            side_by_side = min(self.workers.jobs, len(self.running) + len(self.stale))
            # The head of the longest chain goes first, so that the run does not end with cores idle.
            stage = max(self.stale, key=self.chain_length.__getitem__)
            self.stale.remove(stage)
            with self._failing_alone(stage):
                if command := self.project.prepare(stage):
                    self.status[stage].state, self.status[stage].log = State.RUNNING, command.log
                    self.running[self.workers.start(command, side_by_side)] = (stage, time.monotonic())
                else:
                    self._done(stage, State.RESTORED)

    def _collect_stale(self) -> None:
        while ready := self.order.get_ready():
            for stage in ready:
                with self._failing_alone(stage):
                    if not self.project.is_stale(stage):
                        self._done(stage, State.UP_TO_DATE)
                    elif self.project.leave_out(stage):
                        self._done(stage, State.LEFT_OUT)
                    else:
                        self.stale.append(stage)

    def _finish(self, future: Future[int]) -> None:
        stage, _ = self.running.pop(future)
        with self._failing_alone(stage):
            if exit_code := future.result():
                killer = killing_signal(exit_code)
                ending = f"killed by {killer.name}" if killer else f"exit code {exit_code}"
                raise EairlError(f"{ending}: {self.status[stage].last_line()}")
            self.project.record(stage)
            self._done(stage, State.RAN)

    def _done(self, stage: Stage, state: State) -> None:
        self.status[stage].state = state
        self.order.done(stage)

    @contextmanager
    def _failing_alone(self, stage: Stage) -> Iterator[None]:
        """A failed stage is never marked done, so nothing that needs it becomes ready."""
        try:
            yield
        except (DvcException, EairlError, OSError) as error:
            self.status[stage].state, self.status[stage].problem = State.FAILED, one_line(error)


def _chain_lengths(project: DvcProject) -> dict[Stage, int]:
    """For each stage, the most stages that must follow it one after another."""
    lengths = dict.fromkeys(project.stages, 0)
    for stage in reversed(project.stages):
        for needed in project.needs[stage]:
            lengths[needed] = max(lengths[needed], lengths[stage] + 1)
    return lengths
