"""`eairl record`."""

from typing import Annotated

import typer

from stages.options import EnvAssignments, NoTrueReward, OtherEnv, Out, Seed, Threads, assigned
from stages.printing import print_demos
from stages.progress import progress_meter


def record(
    experts: Annotated[list[str], typer.Argument(metavar="RUN...", help="Run folders, or your own module:function.")],
    out: Out,
    episodes: Annotated[int, typer.Option(min=1, metavar="N", help="In all, shared between the experts.")] = 20,
    failures: Annotated[
        int,
        typer.Option(min=0, metavar="N", help="Make N episodes fail, to test how a method copes with imperfect logs."),
    ] = 0,
    env: OtherEnv = None,
    seed: Seed = 0,
    threads: Threads = None,
    assignments: EnvAssignments = None,
    no_true_reward: NoTrueReward = False,
) -> None:
    """Record demonstrations from one or more policies."""
    from pipeline import commands

    with progress_meter("record", episodes) as meter:
        demos = commands.record(
            experts,
            out,
            episodes,
            env,
            assigned(assignments),
            seed=seed,
            failures=failures,
            true_reward=not no_true_reward,
            threads=threads,
            on_episode=meter.on_episode,
        )
    print_demos(demos, out)
    for note in demos.provenance.get("notes", []):
        print("Note:", note)
