"""Telling a time limit from a true end, in files that write both as terminals."""

from collections.abc import Sequence


def time_limits(lengths: Sequence[int], known: int | None) -> set[int]:
    """The lengths at which a terminal is only a time-out.

    They are the known limit, and the greatest length if episodes pile up on it: an older version of the environment
    may have had another limit. A few short episodes of one length are more likely a solved puzzle.
    """
    longest = max(lengths, default=0)
    reached = sum(length == longest for length in lengths)
    piled_up = reached > 1 and (longest % 50 == 0 or (reached == len(lengths) and (known is None or longest >= 50)))
    return ({longest} if piled_up else set()) | ({known} if known else set())


def timeouts_note(count: int) -> str:
    return f"Episodes with a terminal at the time limit: {count:,}. They are read as time-outs, not as true ends."
