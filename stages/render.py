"""`eairl render`."""

from pathlib import Path
from typing import Annotated

import typer

from stages.options import EnvAssignments, OtherEnv, assigned
from stages.printing import printable
from stages.progress import progress_meter


def render(
    runs: Annotated[list[Path], typer.Argument(metavar="RUN...", help="Run folders; several are shown side by side.")],
    out: Annotated[Path, typer.Option("--out", "-o", metavar="FILE", help="The .mp4 or .gif file to write.")],
    env: OtherEnv = None,
    labels: Annotated[list[str] | None, typer.Option("--label", metavar="TEXT", help="One for each run.")] = None,
    episode: Annotated[int, typer.Option(metavar="N", help="Which evaluation episode to play.")] = 0,
    steps: Annotated[int | None, typer.Option(metavar="N", help="Stop after this many. Default: all.")] = None,
    size: Annotated[int, typer.Option(metavar="PIXELS", help="The side of each picture.")] = 480,
    assignments: EnvAssignments = None,
) -> None:
    """Write a video of a policy. It needs no display."""
    from pipeline.commands.filming import render_runs

    with progress_meter("render") as meter:
        options = {"episode": episode, "steps": steps, "size": size, "on_progress": meter.on_count}
        frames = render_runs(runs, out, env, assigned(assignments), labels or (), **options)
    print(printable(f"Wrote {out}: {frames:,} frames"))
