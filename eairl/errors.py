"""Errors that a user can mend."""

import difflib
from collections.abc import Iterable


class EairlError(Exception):
    """Bad input or a failed run. The message names the cause and the mend, in one or two lines."""


class DivergedError(EairlError):
    """Training produced a value that is not finite."""


def unknown(kind: str, name: str, known: Iterable[str]) -> EairlError:
    """The error for a name that is not among `known`, suggesting the nearest."""
    by_lower = {option.lower(): option for option in known}
    nearest = difflib.get_close_matches(name.lower(), by_lower, n=1, cutoff=0.5)
    if nearest:
        return EairlError(f"Unknown {kind} {name!r}. Did you mean {by_lower[nearest[0]]!r}?")
    options = list(by_lower.values())
    listed = ", ".join(options[:20]) + (", ..." if len(options) > 20 else "")
    return EairlError(f"Unknown {kind} {name!r}. Choose from: {listed or 'none here'}.")
