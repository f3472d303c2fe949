"""Where stage commands run."""

import threading
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from typing import Protocol

from eairl.threads import thread_count
from pipeline.scheduler.process import StageCommand, execute


class Workers(Protocol):
    jobs: int  # how many commands may run at once

    def start(self, command: StageCommand, side_by_side: int) -> Future[int]:
        """The exit code to come. `side_by_side` commands, this among them, are about to share the workers."""


class _LocalWorkers:
    def __init__(self, jobs: int, threads: int | None) -> None:
        self.jobs = jobs
        self.threads = threads
        self.stop = threading.Event()
        self.pool = ThreadPoolExecutor(jobs)

    def start(self, command: StageCommand, side_by_side: int) -> Future[int]:
        threads = self.threads or max(1, thread_count() // side_by_side)
        return self.pool.submit(execute, command, threads, self.stop)


@contextmanager
def local_workers(jobs: int | None, threads: int | None) -> Iterator[Workers]:
    """This machine's cores. Leaving the block kills whatever still runs."""
    workers = _LocalWorkers(jobs or max(1, thread_count() // (threads or 1)), threads)
    try:
        yield workers
    finally:
        workers.stop.set()
        workers.pool.shutdown()
