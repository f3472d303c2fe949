"""`eairl run`"""

import sys
from typing import Annotated

import typer

STAGE_FAILED = 2
INTERRUPTED = 130


def run(
    jobs: Annotated[int | None, typer.Option("--jobs", "-j", help="Stages at a time. Default: one a core.")] = None,
    threads: Annotated[
        int | None, typer.Option(help="Cores for each stage. Default: an equal share, or 1 on Ray.")
    ] = None,
    ray: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Run the stages on this Ray cluster: HOST:PORT or auto.")
    ] = None,
) -> None:
    """Bring the study in this folder up to date, like `dvc repro` with independent stages side by side."""
    from pipeline.commands.running import run_study
    from pipeline.scheduler.status import State
    from stages.run_view import RunView, print_summary

    try:
        with RunView() as view:
            stages = run_study(jobs=jobs, threads=threads, ray_address=ray, on_update=view.update)
            view.update(stages)
    except KeyboardInterrupt:
        print("Stopped. Finished stages are kept, and `eairl run` carries on from here.", file=sys.stderr)
        raise typer.Exit(INTERRUPTED) from None
    print_summary(stages)
    if any(stage.state is State.FAILED for stage in stages):
        raise typer.Exit(STAGE_FAILED)
