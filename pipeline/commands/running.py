"""`run`: bringing a study up to date."""

from pathlib import Path

from pipeline.scheduler.status import OnUpdate, StageStatus


def run_study(
    folder: str | Path = ".",
    *,
    jobs: int | None = None,
    threads: int | None = None,
    ray_address: str | None = None,
    on_update: OnUpdate | None = None,
) -> list[StageStatus]:
    """Bring the study in `folder` up to date, and say how each stage ended."""
    # Here, so that other commands never import DVC.
    from pipeline.scheduler.scheduling import run_stages
    from pipeline.study.params import read_params
    from pipeline.study.stamps import CODE
    from pipeline.study.template import refresh_template

    folder = Path(folder)
    if (folder / CODE).exists():
        read_params(folder)  # DVC would stumble on the same faults, and explain them less well
        refresh_template(folder)
    return run_stages(folder, jobs=jobs, threads=threads, ray_address=ray_address, on_update=on_update)
