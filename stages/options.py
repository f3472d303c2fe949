"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

Out = Annotated[Path, typer.Option("--out", "-o", metavar="FOLDER", help="The folder to write.")]
Seed = Annotated[int, typer.Option(min=0, metavar="N", help="The same seed gives the same bytes.")]
Steps = Annotated[str | None, typer.Option(metavar="N", help="Environment steps, such as 2e6. Default: the task's.")]
Threads = Annotated[
    int | None, typer.Option(envvar="EAIRL_THREADS", metavar="N", help="Cores to use. Default: all that are allowed.")
]
Assignments = Annotated[
    list[str] | None,
    typer.Option(
        "--set",
        metavar="KEY=VALUE",
        help="A setting (ppo.gamma=0.95), keyword argument (env.g=5) or changed world (world.mass=2). Repeatable.",
    ),
]
EnvAssignments = Annotated[
    list[str] | None,
    typer.Option(
        "--set", metavar="KEY=VALUE", help="A keyword argument (env.g=5) or changed world (world.mass=2). Repeatable."
    ),
]
OtherEnv = Annotated[
    str | None, typer.Option("--env", metavar="ENV", help="A Gymnasium id, or module:EnvId. Default: the input's own.")
]
NoTrueReward = Annotated[
    bool, typer.Option("--no-true-reward", help="The environment's own reward means nothing: leave returns unknown.")
]
Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]


def assigned(assignments: list[str] | None, steps: str | None = None) -> dict[str, object]:
    """`--set` and `--steps` as the `settings` of a function in `pipeline.commands`. Values are read as YAML."""
    from eairl.errors import EairlError
    from eairl.files import parse_yaml

    values = {}
    for assignment in [*(assignments or ()), *([f"steps={steps}"] if steps is not None else ())]:
        key, _, text = (part.strip() for part in assignment.partition("="))
        if not key or not text:
            raise EairlError(f"Cannot read {assignment!r}. Write KEY=VALUE, such as --set ppo.gamma=0.95.")
        try:
            values[key] = parse_yaml(text)
        except EairlError as error:
            reason = str(error).removeprefix("line 1: ")
            mend = "" if "Write" in reason else " Write a list as [1, 2]; quote text."
            raise EairlError(f"Cannot read the value in {assignment!r}: {reason}{mend}") from None
    return values
