"""`eairl transfer`."""

from pathlib import Path
from typing import Annotated

import typer

from stages.options import Assignments, NoTrueReward, OtherEnv, Out, Seed, Steps, Threads, assigned
from stages.printing import print_run
from stages.progress import progress_meter


def transfer(
    run: Annotated[Path, typer.Argument(metavar="RUN_OR_FILE", help="A run of `eairl train`, or a reward file.")],
    out: Out,
    env: OtherEnv = None,
    start: Annotated[
        Path | None, typer.Option(metavar="RUN", help="The run whose policy is the old one. Default: the reward's own.")
    ] = None,
    demos: Annotated[
        Path | None,
        typer.Option("--demos", metavar="DEMOS", help="Demonstrations to value an edited reward's terms in."),
    ] = None,
    seed: Seed = 0,
    steps: Steps = None,
    threads: Threads = None,
    assignments: Assignments = None,
    no_true_reward: NoTrueReward = False,
) -> None:
    """Train a new policy on a run's frozen reward.

    In the run's own environment this tests the reward. gail and bc learn none, so their policy is moved unchanged.
    """
    from pipeline import commands

    with progress_meter("transfer") as meter:
        made = commands.transfer(
            run,
            out,
            env,
            assigned(assignments, steps),
            start=start,
            demos=demos,
            seed=seed,
            true_reward=not no_true_reward,
            threads=threads,
            on_progress=meter.on_progress,
        )
    print_run(made)
