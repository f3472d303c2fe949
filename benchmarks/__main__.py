"""Time eairl, and print the figures as a Markdown table. Run it on a quiet machine.

Raw figures are appended to benchmarks/out/results.jsonl. That folder also keeps the experts and the peers' environment
and settings, which are made on first use: delete it to start afresh.
"""

import argparse
import importlib
import inspect
import json
import platform
import re
import time
import traceback
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path
from typing import Any

import psutil
import yaml

from benchmarks.measuring import OUT, Row, note, row
from eairl.threads import thread_count

PARTS = ("first", "race", "throughput", "physics", "footprint", "datasets", "studies", "wide")
_VERDICTS = {True: "yes", False: "**no**", None: ""}


def main() -> None:
    parser = argparse.ArgumentParser(
        "python -m benchmarks", description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"{', '.join(PARTS)}. Default: all.")
    parser.add_argument(
        "--set",
        action="append",
        default=[],
        metavar="PART.KEY=VALUE",
        help="An argument of a part's `measure`, such as race.cap=60 or wide.only=render.",
    )
    arguments = parser.parse_args()
    options: dict[str, dict[str, Any]] = {part: {} for part in arguments.parts or PARTS}
    if unknown := options.keys() - set(PARTS):
        parser.error(f"no part is called {', '.join(unknown)}. Choose from {', '.join(PARTS)}.")
    measures = {part: importlib.import_module(f"benchmarks.{part}").measure for part in options}
    for assignment in arguments.set:
        name, _, value = assignment.partition("=")
        part, _, key = name.partition(".")
        known = [f"{each}.{key}" for each in options for key in inspect.signature(measures[each]).parameters]
        if name not in known:
            parser.error(f"cannot set {name}. The chosen parts take: {', '.join(known) or 'nothing'}.")
        options[part][key] = yaml.safe_load(value)

    machine, rows, failed = _machine(), [], False
    for part, measure in measures.items():
        note(f"== {part}")
        started, load = time.perf_counter(), psutil.getloadavg()[0]
        try:
            measured = measure(**options[part])
        except Exception:  # the other parts' figures are still worth having
            traceback.print_exc()
            measured, failed = [row(f"The part `{part}`", "failed", met=False)], True
        taken = time.perf_counter() - started
        note(f"{part} took {taken:.0f} s")
        _log(part=part, options=options[part], machine=machine, load_before=load, seconds=taken, rows=measured)
        rows += measured
    print(f"{machine}\n\n{_table(rows)}")
    raise SystemExit(failed)


def _machine() -> str:
    cpuinfo = Path("/proc/cpuinfo")
    named = re.search(r"model name\s*: (.+)", cpuinfo.read_text()) if cpuinfo.exists() else None
    libraries = ", ".join(f"{name} {version(name)}" for name in ("eairl", "torch", "mujoco", "gymnasium", "numpy"))
    return (
        f"{thread_count()} cores of {named[1] if named else platform.processor() or platform.machine()}, "
        f"{psutil.virtual_memory().total / 2**30:.0f} GiB, {platform.system()} {platform.machine()}; "
        f"Python {platform.python_version()}, {libraries}."
    )


def _table(rows: list[Row]) -> str:
    lines = [f"| {each['measure']} | {each['value']} | {each['target']} | {_VERDICTS[each['met']]} |" for each in rows]
    return "\n".join(["| Measure | Result | Target | Met |", "|---|---|---|---|", *lines])


def _log(**entry: Any) -> None:
    OUT.mkdir(exist_ok=True)
    with (OUT / "results.jsonl").open("a") as file:
        print(json.dumps({"at": datetime.now(UTC).isoformat(timespec="seconds"), **entry}), file=file)


if __name__ == "__main__":
    main()
