"""Clearing a stage's output without taking anything that eairl did not write. DVC would take the whole folder."""

import os
import re
from pathlib import Path

from pipeline.artifacts.publishing import (
    MANIFEST,
    clear_output,
    files_in,
    is_litter,
    not_ours,
    publishing,
    remove_if_empty,
)
from pipeline.study.expanding import FOLDERS
from pipeline.study.params import NAME

METRICS, CURVES = Path("results/metrics"), Path("results/curves")

# These two folders have no manifest, which DVC would read as a metric or a plot. Our files are known by their names.
_PARTS = {"task": NAME, "target": f"{NAME}/{NAME}", "method": NAME, "count": NAME, "seed": r"\d+", "extra": NAME}
_RUN = "|".join(folder.format(**_PARTS) for kind, folder in FOLDERS.items() if kind != "demos")
_SUFFIXES = {METRICS.name: "json", CURVES.name: "csv"}
_HALF_WRITTEN = re.compile(r"\..*seed\d+[\w-]*\.(json|csv)\.\d+\.tmp")


def clear_if_ours(command: str, out: Path, persists: bool) -> bool:
    """Clear `out`, or refuse to, if eairl makes it. False for the output of a stage of the user's own."""
    if command.startswith("eairl stage results") and out.name in _SUFFIXES:
        clear_gathered(out)
    elif re.match(r"eairl (report|stage (?!watch))", command) or ((out / MANIFEST).exists() and not persists):
        clear_output(out)
    else:
        return False
    return True


def write_placeholder(out: Path) -> None:
    clear_output(out)
    with publishing(out, "placeholder") as folder:
        (folder / "unused.txt").write_text("params.yaml leaves this run out, but DVC needs an output.\n")


def clear_gathered(folder: Path) -> None:
    names = files_in(folder)
    for name in names:
        named_for_a_run = re.fullmatch(rf"({_RUN})\.{_SUFFIXES[folder.name]}", name)
        if not (named_for_a_run or is_litter(name) or _HALF_WRITTEN.fullmatch(Path(name).name)):
            raise not_ours(os.path.relpath(folder), name)
    for name in names:
        (folder / name).unlink()
    remove_if_empty(*sorted(folder.rglob("*"), reverse=True), folder)
