"""An object's methods, called in a forked process. The fork inherits the object as it is, so nothing is pickled."""

import gc
import os
import signal
import sys
import traceback
import warnings
import weakref
from contextlib import suppress
from multiprocessing import Pipe
from multiprocessing.connection import Connection
from typing import Any, NoReturn

from eairl.errors import EairlError

_SECONDS_TO_CLOSE = 2
_CONNECTIONS: weakref.WeakSet[Connection] = weakref.WeakSet()


def can_fork() -> bool:
    """macOS's system libraries, JAX and CUDA do not survive it."""
    torch = sys.modules.get("torch")
    return sys.platform == "linux" and "jax" not in sys.modules and not (torch and torch.cuda.is_initialized())


class Worker:
    """It calls the object's `close` and ends when it is closed or forgotten, or when this process dies."""

    def __init__(self, served: Any, name: str) -> None:
        self._name, (self._connection, theirs) = name, Pipe()
        _CONNECTIONS.add(self._connection)
        with warnings.catch_warnings(action="ignore", category=DeprecationWarning):  # about threads, which it leaves
            process = os.fork()
        if not process:
            _serve(served, theirs)
        theirs.close()
        self.close = weakref.finalize(self, _stop, process, self._connection, os.getpid())

    def call(self, method: str, *arguments: Any) -> None:
        with suppress(OSError):  # `result` tells of its death
            self._connection.send((method, arguments))

    def result(self) -> Any:
        try:
            value, failure = self._connection.recv()
        except EOFError, OSError:
            raise EairlError(f"A process that was stepping {self._name} died. Use --threads 1 to see why.") from None
        if failure:
            raise EairlError(value) from RuntimeError(f"In a worker process:\n{failure}")
        return value


def _serve(served: Any, connection: Connection) -> NoReturn:
    try:
        gc.freeze()  # the parent's garbage may own threads and files
        signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent decides what Ctrl-C does
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        for parents_end in list(_CONNECTIONS):  # or no worker would notice the parent's death
            parents_end.close()
        # The parent's streams may be locked by a thread that is not here, and hold text that it has yet to write.
        _kept = sys.stdout, sys.stderr
        sys.stdout, sys.stderr = (open(descriptor, "w", buffering=1, closefd=False) for descriptor in (1, 2))  # noqa: SIM115
        if torch := sys.modules.get("torch"):
            torch.set_num_threads(1)  # its thread pool stayed behind
        with suppress(EOFError, OSError):
            while request := connection.recv():
                connection.send(_answer(served, *request))
        served.close()
    finally:
        os._exit(0)


def _answer(served: Any, method: str, arguments: tuple) -> tuple[Any, str]:
    try:
        return getattr(served, method)(*arguments), ""
    except Exception as error:
        place = traceback.extract_tb((error.__cause__ or error).__traceback__)[-1]
        where = f"\nIt was raised in {place.filename}, line {place.lineno}." if error.__cause__ else ""
        return f"{error}{where}", traceback.format_exc()


def _stop(process: int, connection: Connection, parent: int) -> None:
    if os.getpid() != parent:
        return
    with suppress(EOFError, OSError):
        connection.send(None)
        while connection.poll(_SECONDS_TO_CLOSE):
            connection.recv_bytes()
        os.kill(process, signal.SIGKILL)
    connection.close()
    with suppress(ChildProcessError):
        os.waitpid(process, 0)
