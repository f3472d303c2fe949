"""`eairl ingest`."""

import textwrap
from pathlib import Path
from typing import Annotated

import typer

from stages.options import EnvAssignments, OtherEnv, Out, assigned
from stages.printing import print_demos, printable

Source = Annotated[
    Path, typer.Argument(metavar="FILE", help="A Minari dataset; an HDF5, .npz, .pt or .csv file; or a folder of CSVs.")
]
Keys = Annotated[
    list[str] | None,
    typer.Option("--key", metavar="ROLE=NAME", help="An array or columns, such as observations=x,y. Repeatable."),
]
EpisodeLength = Annotated[
    int | None, typer.Option(min=1, metavar="N", help="The time limit that the episodes were recorded with.")
]


def ingest(
    source: Source,
    out: Out,
    env: OtherEnv = None,
    key: Keys = None,
    episode_length: EpisodeLength = None,
    assignments: EnvAssignments = None,
) -> None:
    """Convert someone else's demonstrations."""
    from eairl.errors import EairlError
    from pipeline import commands

    keys: dict[str, str] = {}
    for pair in key or ():
        role, _, names = (part.strip() for part in pair.partition("="))
        if not role or not names:
            raise EairlError(f"Cannot read {pair!r}. Write --key ROLE=NAME, such as --key actions=torque.")
        keys[role] = f"{keys[role]},{names}" if role in keys else names
    demos = commands.ingest(source, out, env, assigned(assignments), keys=keys, episode_length=episode_length)
    print_demos(demos, out)
    for role, used in demos.provenance.get("keys", {}).items():
        print(printable(f"  {role}: {textwrap.shorten(', '.join(used), 100, placeholder=' ...')}"))
    steps, mean = demos.provenance["source_steps"], demos.provenance["source_return_mean"]
    if steps != demos.steps:
        print(printable(f"The source has {steps:,} steps" + ("" if mean is None else f", mean return {mean:,.2f}")))
    for note in demos.provenance["notes"]:
        print("Note:", printable(note))
