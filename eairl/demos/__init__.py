"""Demonstrations: the type, the file, and readers of other layouts."""

from pathlib import Path


def is_demos(path: str | Path) -> bool:
    """Whether `path` is a dataset for `load_demos`, and not a run or a file that must be ingested first."""
    from eairl.demos import reading  # h5py is imported only where a file is read

    return reading.is_demos(path)
