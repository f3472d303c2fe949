"""The function behind `eairl run`."""

from pathlib import Path

from pipeline.running.scheduler import OnUpdate, run_stages
from pipeline.running.status import StageStatus
from pipeline.starting import CODE, note_installed_version
from pipeline.study.params import read_params


def run_study(
    folder: str | Path = ".",
    *,
    jobs: int | None = None,
    threads: int | None = None,
    ray_address: str | None = None,
    on_update: OnUpdate | None = None,
) -> list[StageStatus]:
    """Bring the study in `folder` up to date, and say how each stage ended."""
    folder = Path(folder)
    if (folder / CODE).exists():
        read_params(folder)  # DVC would stumble on the same faults, and explain them less well
        note_installed_version(folder)
    return run_stages(folder, jobs=jobs, threads=threads, ray_address=ray_address, on_update=on_update)
