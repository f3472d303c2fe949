"""How many cores to use."""

import os

from eairl.errors import EairlError


def thread_count(requested: int | None = None) -> int:
    """`requested`, or by default the number of cores that this process is allowed."""
    if requested is None:
        return os.process_cpu_count() or 1
    if not 1 <= requested <= 1024:
        raise EairlError(f"threads must be between 1 and 1024, not {requested}.")
    return requested
