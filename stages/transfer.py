"""`eairl transfer`."""

import functools
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from stages.options import Assignments, NoTrueReward, OtherEnv, Out, Seed, Steps, Threads, assigned
from stages.printing import print_run, printable
from stages.progress import progress_meter
from stages.reward_view import print_terms

if TYPE_CHECKING:
    from eairl.job import Progress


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
    """Train a policy on the frozen reward of a run or a file.

    The old policy is among the candidates. gail and bc learn none, so their policy is moved unchanged.
    """
    from pipeline import commands

    # Once, as the first round ends: by then the input is known to be sound, and an error will not lie under it.
    repeat_doubt = functools.cache(lambda: _repeat_doubt(run))

    def on_progress(progress: Progress) -> None:
        repeat_doubt()
        meter.on_progress(progress)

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
            on_progress=on_progress,
        )
    print_run(made)
    if made.assessment:
        print_terms(made.assessment.terms)


def _repeat_doubt(path: Path) -> None:
    from eairl.rewards.reward import FORMULA_FILE
    from pipeline.artifacts.runs import is_run, read_run

    folder = path.parent if path.name == FORMULA_FILE else path
    if not is_run(folder):
        return
    run = read_run(folder)
    if run.reward_edited and run.reward_file.is_file():
        print(printable(f"Note: {run.reward_file} has been edited, and is used as it is now."), file=sys.stderr)
    elif run.assessment and (found := run.assessment.verdict) and found.verdict != "pass":
        print(printable(f"Warning: this reward's verdict is {found}"), file=sys.stderr)
