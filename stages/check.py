"""`eairl check`."""

from pathlib import Path
from typing import Annotated

import typer

from stages.options import Assignments, Json, OtherEnv, Seed, Steps, Threads, assigned
from stages.printing import print_json
from stages.progress import progress_meter
from stages.reward_view import print_findings, print_judged, print_terms


def check(
    run: Annotated[Path, typer.Argument(metavar="RUN_OR_FILE", help="A run that holds a reward, or a reward file.")],
    demos: Annotated[
        Path | None,
        typer.Option("--demos", metavar="DEMOS", help="What to judge by. Default: what the run knows of its own."),
    ] = None,
    env: OtherEnv = None,
    seed: Seed = 0,
    steps: Steps = None,
    threads: Threads = None,
    assignments: Assignments = None,
    as_json: Json = False,
) -> None:
    """Judge a reward without a true reward.

    It retrains on the reward and says what came back. The exit code is 0 for a pass, and 1 for fail or unclear.
    """
    from pipeline import commands

    settings = assigned(assignments, steps)
    with progress_meter("check") as meter:
        found = commands.check(run, demos, env, settings, seed=seed, threads=threads, on_progress=meter.on_progress)
    if as_json:
        print_json(found)
    else:
        print_judged(found)
        print_findings(found["findings"])
        print_terms(found["terms"])
    if found["verdict"] != "pass":
        raise typer.Exit(1)
