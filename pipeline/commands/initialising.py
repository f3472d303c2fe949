"""`init`: a study folder outside the checkout."""

from pathlib import Path


def init_study(folder: str | Path) -> Path:
    """Write the default study into `folder`, which may hold other files but none where the study keeps its own."""
    from pipeline.study.template import write_template  # here, so that other commands never import DVC

    write_template(Path(folder))
    return Path(folder)
