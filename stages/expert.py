"""`eairl expert`."""

from typing import Annotated

import typer

from stages.options import Assignments, Out, Seed, Steps, Threads, assigned
from stages.printing import print_run
from stages.progress import progress_meter


def expert(
    env: Annotated[str, typer.Argument(metavar="ENV", help="A Gymnasium id, or module:EnvId.")],
    out: Out,
    seed: Seed = 0,
    steps: Steps = None,
    threads: Threads = None,
    assignments: Assignments = None,
) -> None:
    """Train a policy on the true reward."""
    from pipeline import commands

    settings = assigned(assignments, steps)
    with progress_meter("expert") as meter:
        run = commands.expert(env, out, settings, seed=seed, threads=threads, on_progress=meter.on_progress)
    print_run(run)
