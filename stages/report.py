"""`eairl report`."""

from pathlib import Path
from typing import Annotated

import typer

from stages.printing import printable


def report(
    out: Annotated[Path, typer.Option("--out", "-o", metavar="FOLDER", help="The folder to write.")] = Path("report"),
) -> None:
    """Write tables and figures for the study in this folder."""
    from pipeline.report.writing import MARKDOWN, PAGE, SUMMARY, write_report

    results = write_report(".", out)
    print(printable(f"Wrote {out / PAGE}, with {MARKDOWN} and {SUMMARY} beside it."))
    if results.unfinished:
        gaps = f"{len(results.unfinished)} of {len(results.outcomes)}"
        print(f"Runs missing or out of date: {gaps}. The report marks them, and `eairl run` makes them.")
