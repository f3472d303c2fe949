"""`eairl init`"""

import shlex
from pathlib import Path
from typing import Annotated

import typer

from stages.printing import printable


def init(folder: Annotated[Path, typer.Argument(metavar="DIR", help="A new folder, or one without a study.")]) -> None:
    """Make a study folder, with the default study in it."""
    from pipeline.commands.initialising import init_study

    init_study(folder)
    print(printable(f"Made a study in {folder}. Edit its params.yaml if you like, then:"))
    print(printable(f"  cd {shlex.quote(str(folder))} && eairl run"))
