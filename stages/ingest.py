"""`eairl ingest`."""

import textwrap
from pathlib import Path
from typing import Annotated

import typer

from stages.options import EnvAssignments, OtherEnv, Out, assigned
from stages.printing import print_demos, printable

Sources = Annotated[
    list[Path],
    typer.Argument(
        metavar="FILE...", help="HDF5, Parquet, Arrow, .npz, .pt or .csv files, folders of them, or datasets."
    ),
]
Keep = Annotated[
    list[str] | None,
    typer.Option(metavar="WHICH", help="Only these episodes: 0,3-5 or operator=ann or 'return>-200'. Repeatable."),
]
Drop = Annotated[list[str] | None, typer.Option(metavar="WHICH", help="Leave out these episodes. Repeatable.")]
Rate = Annotated[float | None, typer.Option(metavar="HZ", help="The rows a second, in place of any time column.")]
NoActions = Annotated[bool, typer.Option("--no-actions", help="Read only the states, and mark the actions unknown.")]
OtherPhysics = Annotated[
    bool, typer.Option("--other-physics", help="The log is of another robot or world: do not hold it to the simulator.")
]
Keys = Annotated[
    list[str] | None,
    typer.Option("--key", metavar="ROLE=NAME", help="An array or columns, such as observations=x,y. Repeatable."),
]
EpisodeLength = Annotated[
    int | None, typer.Option(min=1, metavar="N", help="The time limit that the episodes were recorded with.")
]


def ingest(
    sources: Sources,
    out: Out,
    env: OtherEnv = None,
    key: Keys = None,
    episode_length: EpisodeLength = None,
    keep: Keep = None,
    drop: Drop = None,
    rate: Rate = None,
    no_actions: NoActions = False,
    other_physics: OtherPhysics = False,
    assignments: EnvAssignments = None,
) -> None:
    """Convert someone else's demonstrations."""
    from eairl.errors import EairlError
    from pipeline import commands

    keys: dict[str, str] = {}
    for pair in key or ():
        role, equals, names = (part.strip() for part in pair.partition("="))
        if not role or not equals:
            raise EairlError(f"Cannot read {pair!r}. Write --key ROLE=NAME, such as --key actions=torque.")
        keys[role] = f"{keys[role]},{names}" if role in keys else names
    demos = commands.ingest(
        sources,
        out,
        env,
        assigned(assignments),
        keys=keys,
        episode_length=episode_length,
        keep=keep or (),
        drop=drop or (),
        rate=rate,
        actions=not no_actions,
        other_physics=other_physics,
    )
    print_demos(demos, out)
    for role, used in demos.provenance.get("keys", {}).items():
        print(printable(f"  {role}: {textwrap.shorten(', '.join(used), 100, placeholder=' ...')}"))
    if len(files := demos.provenance.get("sources", [])) > 1:
        print(f"  from {len(files):,} files")
    steps, mean = demos.provenance["source_steps"], demos.provenance["source_return_mean"]
    if steps != demos.steps:
        print(printable(f"The source has {steps:,} steps" + ("" if mean is None else f", mean return {mean:,.2f}")))
    for note in demos.provenance["notes"]:
        print("Note:", printable(note))
