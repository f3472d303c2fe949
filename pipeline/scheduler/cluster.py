"""Running stage commands as Ray tasks, on machines that share the study folder."""

import importlib.util
import logging
import os
import socket
import tempfile
from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from eairl.errors import EairlError
from pipeline.scheduler import process, remote
from pipeline.scheduler.process import StageCommand
from pipeline.scheduler.workers import Workers

_RETRIES = 3
_CONNECT_SECONDS = 10


class _RayWorkers:
    def __init__(self, submitter: remote.Submitter, jobs: int, threads: int) -> None:
        import ray

        self.jobs = jobs
        self.threads = threads
        self.submitter = submitter
        options: dict[str, Any] = {
            "num_cpus": threads,
            "max_retries": _RETRIES,
            "retry_exceptions": [ChildProcessError],
        }
        self.task = ray.remote(**options)(remote.run_stage)

    def start(self, command: StageCommand, side_by_side: int) -> Future[int]:
        exit_code: Future[int] = Future()

        def settle(task: Future[int]) -> None:
            if error := task.exception():
                exit_code.set_exception(EairlError(f"On Ray: {getattr(error, 'cause', error)}"))
            else:
                exit_code.set_result(task.result())

        self.task.remote(self.submitter, command, self.threads).future().add_done_callback(settle)
        return exit_code


@contextmanager
def ray_workers(address: str, shared: Path, jobs: int | None, threads: int | None) -> Iterator[Workers]:
    """A running cluster, whose workers must be able to see `shared`, a folder in the study.

    Leaving the block ends the Ray job. Ray then ends its worker processes, and the stages die with them.
    """
    threads = threads or 1
    shared.mkdir(parents=True, exist_ok=True)
    with _connected(address) as ray, tempfile.NamedTemporaryFile(dir=shared, prefix=".run-") as marker:
        nodes = [node for node in ray.nodes() if node["Alive"] and node["Resources"].get("CPU", 0) >= threads]
        if not nodes:
            raise EairlError(f"No Ray worker has {threads} or more CPUs. Start one, or lower --threads.")
        submitter = remote.Submitter(Path.cwd(), Path(marker.name), remote.installed_version())
        _require_fit(nodes, submitter)
        room = sum(int(node["Resources"]["CPU"]) // threads for node in nodes)
        yield _RayWorkers(submitter, jobs or room, threads)


def _require_fit(nodes: list[dict[str, Any]], submitter: remote.Submitter) -> None:
    import ray
    from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

    ask = ray.remote(num_cpus=0)(remote.Submitter.objection)
    answers = [
        ask.options(scheduling_strategy=NodeAffinitySchedulingStrategy(node["NodeID"], soft=False)).remote(submitter)
        for node in nodes
    ]
    for node, answer in zip(nodes, answers, strict=True):
        try:
            objection = ray.get(answer)
        except ray.exceptions.RayError as error:
            objection = f"it did not answer ({type(error).__name__}). Check it with `ray status`"
        if objection:
            name = f"{node['NodeManagerHostname']} ({node['NodeManagerAddress']})"
            raise EairlError(f"The Ray worker {name} was refused: {objection}.")


@contextmanager
def _connected(address: str) -> Iterator[Any]:
    if importlib.util.find_spec("ray") is None:
        raise EairlError("--ray needs Ray. Install eairl with its `ray` extra, as in: pip install '.[ray]'")
    if address != "auto" and _answering_host(address) in ("localhost", "127.0.0.1", "::1"):
        # Otherwise Ray swaps loopback for the address of whichever interface leads to a public name server.
        os.environ.setdefault("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")
    import ray

    for module in (process, remote):
        ray.cloudpickle.register_pickle_by_value(module)
    try:
        ray.init(address, logging_level=logging.ERROR, log_to_driver=False)
    except ray.exceptions.AuthenticationError as error:
        raise EairlError(
            f"Ray at {address} wants the head's token. Put it in ~/.ray/auth_token or RAY_AUTH_TOKEN."
        ) from error
    except (ConnectionError, RuntimeError) as error:
        reason = str(error).strip().partition("\n")[0]
        raise EairlError(f"Cannot join Ray at {address}: {reason}\nRun this on a machine of the cluster.") from error
    try:
        yield ray
    finally:
        ray.shutdown()


def _answering_host(address: str) -> str:
    """Checked here because Ray retries a dead address for minutes, and takes some words as a call for a new cluster."""
    try:
        parts = urlsplit(f"//{address}")
        if not (parts.hostname and parts.port) or parts.path:
            raise ValueError(address)
        socket.create_connection((parts.hostname, parts.port), _CONNECT_SECONDS).close()
    except ValueError as error:
        raise EairlError(f"--ray takes the head's HOST:PORT, or auto, not {address!r}.") from error
    except OSError as error:
        raise EairlError(f"No Ray head answers at {address}. Start one with `ray start --head`.") from error
    return parts.hostname
