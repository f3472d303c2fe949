"""`eairl train`."""

from pathlib import Path
from typing import Annotated

import typer

from stages.options import Assignments, NoTrueReward, OtherEnv, Out, Seed, Steps, Threads, assigned
from stages.printing import print_run
from stages.progress import progress_meter
from stages.reward_view import print_reward


def train(
    demos: Annotated[Path, typer.Argument(metavar="DEMOS", help="A Minari folder, or its HDF5 file from eairl.")],
    out: Out,
    method: Annotated[
        str | None, typer.Option(metavar="NAME", help="eairl_plus (the default), eairl, airl_s, airl_sa, gail or bc.")
    ] = None,
    env: OtherEnv = None,
    seed: Seed = 0,
    steps: Steps = None,
    threads: Threads = None,
    assignments: Assignments = None,
    no_true_reward: NoTrueReward = False,
) -> None:
    """Learn a reward and a policy from demonstrations."""
    from eairl.irl.methods import DEFAULT_METHOD
    from pipeline import commands

    with progress_meter("train") as meter:
        run = commands.train(
            demos,
            out,
            DEFAULT_METHOD if method is None else method,
            env,
            assigned(assignments, steps),
            seed=seed,
            true_reward=not no_true_reward,
            threads=threads,
            on_progress=meter.on_progress,
        )
    print_run(run)
    print_reward(run)
