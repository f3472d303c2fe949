"""Rewrite the docs' tables of options, settings, study keys and results: `python docs/update_tables.py`."""

import json
import re
import runpy
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import Any

import typer
from pydantic import BaseModel

from eairl.envs.budgets import BUDGETS
from eairl.irl.methods import METHODS
from eairl.irl.settings import TrainSettings
from eairl.rl.settings import RLSettings
from eairl.settings import Overrides, setting_names
from pipeline.study.params import DemosParams, ExtraTransferParams, Params, TargetParams, TaskParams
from stages.app import COMMANDS, app

DOCS = Path(__file__).parent
PAGES = [DOCS / name for name in ("commands.md", "first-study.md", "results.md", "../README.md")]
SEARCHING = "expert, check, transfer"
RETRAINING = f"Any setting of {SEARCHING}, for the policies that challenge and check a formula."


def table(header: Iterable[str], rows: Iterable[Iterable[str]]) -> str:
    lines = [list(header), ["---" for _ in header], *rows]
    return "".join(f"| {' | '.join(cell.replace('|', r'\|') for cell in line)} |\n" for line in lines)


def options() -> str:
    group: Any = typer.main.get_command(app)
    users: dict[tuple[str, str], list[str]] = {}
    for name in COMMANDS:
        for option in group.commands[name].params:
            if option.param_type_name == "option":
                usage = f"{', '.join(option.opts)} {option.metavar or ''}".strip()
                default = "" if option.default is None or option.is_flag else f" Default: {option.default}."
                users.setdefault((usage, f"{option.help}{default}"), []).append(name)
    rows = ((f"`{usage}`", ", ".join(names), meaning) for (usage, meaning), names in sorted(users.items()))
    return table(("Option", "Commands", "Meaning"), rows)


def settings() -> str:
    rows: dict[str, tuple[str, ...]] = {}
    for commands, kind in ((SEARCHING, RLSettings), ("train", TrainSettings)):
        for name in setting_names(kind):
            if name.startswith("retraining."):
                rows["retraining"] = ("`retraining.*`", commands, "The task's", RETRAINING)
                continue
            *groups, last = name.split(".")
            owner: Any = kind()
            for group in groups:
                owner = getattr(owner, group)
            default, meaning = f"`{json.dumps(getattr(owner, last))}`", type(owner).model_fields[last].description
            key = f"{name}{default}{meaning}"
            rows[key] = (f"`{name}`", "all" if key in rows else commands, default, meaning or "")
    return table(("Setting", "Commands", "Default", "Meaning"), rows.values())


def defaults() -> str:
    def listed(overrides: Overrides) -> str:
        return ", ".join(f"`{key}={json.dumps(value)}`" for key, value in overrides.items())

    tasks = (
        (f"`{env}`", listed({**task.both, **task.rl}), listed({**task.both, **task.train}))
        for env, task in BUDGETS.items()
    )
    methods = ((f"`{name}`", listed(method.settings) or "None") for name, method in METHODS.items())
    return table(("Environment", SEARCHING, "train"), tasks) + "\n" + table(("Method", "Changes"), methods)


def keys(kind: type[BaseModel]) -> str:
    return table(
        ("Key", "Meaning"), ((f"`{key}`", field.description or "") for key, field in kind.model_fields.items())
    )


@cache
def every_table() -> dict[str, str]:
    tables = {"options": options(), "settings": settings(), "defaults": defaults()}
    tables |= {"study": keys(Params), "task": keys(TaskParams), "target": keys(TargetParams)}
    tables |= {"set": keys(DemosParams), "extra": keys(ExtraTransferParams)}
    for name, make in runpy.run_path(str(DOCS / "study_tables.py"))["TABLES"].items():
        header, *rows = make()
        tables[name] = table(header, rows)
    return tables


def updated(page: str) -> str:
    """`page` with each `<!-- table: NAME -->` block written afresh."""
    block = re.compile(r"(<!-- table: (\w+) -->\n).*?(<!-- end -->)", re.DOTALL)
    return block.sub(lambda found: f"{found[1]}\n{every_table()[found[2]]}\n{found[3]}", page)


if __name__ == "__main__":
    for path in PAGES:
        path.write_text(updated(path.read_text(encoding="utf-8")), encoding="utf-8")
