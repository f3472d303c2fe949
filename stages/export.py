"""`eairl export`."""

from pathlib import Path
from typing import Annotated

import typer

from stages.options import Out
from stages.printing import printable


def export(
    source: Annotated[Path, typer.Argument(metavar="RUN_OR_FILE", help="A run folder, or a reward's file alone.")],
    out: Out,
    env: Annotated[
        str | None, typer.Option("--env", metavar="ENV", help="Make the reward read this environment's columns.")
    ] = None,
) -> None:
    """Write the policy for ONNX Runtime, and the reward as a NumPy function."""
    from pipeline.commands import exporting

    print(printable(f"Wrote {out}: {' and '.join(exporting.export(source, out, env))}"))
