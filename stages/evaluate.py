"""`eairl evaluate`."""

from pathlib import Path
from typing import Annotated

import typer

from stages.options import EnvAssignments, Json, OtherEnv, Threads, assigned
from stages.printing import print_json, printable, return_in_words


def evaluate(
    run: Annotated[Path, typer.Argument(metavar="RUN", help="A run folder.")],
    env: OtherEnv = None,
    episodes: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="How many to play. Default: the task's.")
    ] = None,
    threads: Threads = None,
    assignments: EnvAssignments = None,
    as_json: Json = False,
) -> None:
    """Measure a saved policy's true return, and its success where the task has a measure of that."""
    from pipeline import commands

    metrics = commands.evaluate(run, env, assigned(assignments), episodes=episodes, threads=threads)
    if as_json:
        print_json(metrics)
    else:
        print(printable(f"Return in {metrics['env']}: {return_in_words(metrics)}"))
        if metrics["success"] is not None:
            print(f"Success: {metrics['success']:,.2f}")
