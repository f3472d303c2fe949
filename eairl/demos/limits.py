"""How much a file may declare. Sizes are checked before anything is allocated for them."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from eairl.errors import EairlError

MAX_STEPS = 50_000_000
MAX_EPISODES = 1_000_000
MAX_COLUMNS = 1_000_000
MAX_BYTES = 32 * 10**9
MAX_METADATA_BYTES = 64 * 10**6

_BEST_COMPRESSION = 1100  # deflate cannot pass 1,032 to 1
_HARMLESS_BYTES = 64 * 10**6


def require_within(count: int, limit: int, unit: str) -> None:
    if count > limit:
        raise EairlError(f"The file declares {count:,} {unit}, and the limit is {limit:,}. Split it into smaller ones.")


def require_backed(declared_bytes: int, file_bytes: int) -> None:
    """Refuse a size beyond the limit, or one that a file so small cannot hold."""
    require_within(declared_bytes, MAX_BYTES, "bytes")
    if declared_bytes > max(_HARMLESS_BYTES, _BEST_COMPRESSION * file_bytes):
        raise EairlError(
            f"The file declares {declared_bytes:,} bytes of data but is only {file_bytes:,} bytes long, which is past "
            "the limit of any compression. Fetch or make it again."
        )


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Whatever a damaged file makes a parser raise reaches the user as one error that names the file."""
    try:
        yield
    except EairlError:
        raise
    except MemoryError as error:
        raise EairlError(f"{path} does not fit in this machine's memory. Split it into smaller files.") from error
    except PermissionError as error:
        raise EairlError(f"Cannot read {path}: {error.strerror}.") from error
    except Exception as error:
        reason = f"{type(error).__name__}: {error}".splitlines()[0][:200]
        raise EairlError(
            f"{path} is damaged, cut short or not a demonstration file ({reason!r}). Fetch or make it again."
        ) from error
