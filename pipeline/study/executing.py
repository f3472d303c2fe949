"""Carrying out one stage of the plan."""

import json
from collections.abc import Callable
from typing import Any

from eairl.demos.data import Demos
from eairl.envs import EnvRef
from eairl.errors import EairlError
from eairl.job import OnProgress
from eairl.user_modules import import_user_module
from pipeline import commands
from pipeline.artifacts.fingerprints import hash_of
from pipeline.artifacts.publishing import publishing
from pipeline.artifacts.runs import Run
from pipeline.study.expanding import RUNS
from pipeline.study.plan import PLAN, plan_file


def run_stage(
    kind: str,
    names: dict[str, Any],
    threads: int | None = None,
    on_progress: OnProgress | None = None,
) -> Run | Demos | None:
    """Make one stage's output in the working folder's study. None for a combination that the study leaves out."""
    path = plan_file(kind, **names)
    if not (PLAN / path).is_file():
        raise EairlError(f"The plan has no {path.with_suffix('')}. Run `dvc repro`, which makes the plan first.")
    plan, out = json.loads((PLAN / path).read_bytes()), RUNS / path.with_suffix("")
    if plan["command"] is None:
        with publishing(out, "placeholder") as folder:
            (folder / "unused.txt").write_text("params.yaml leaves this run out, but DVC needs an output.\n")
        return None
    if plan["module"]:
        import_user_module(plan["module"])
    arguments = {**plan["arguments"], "out": out, "env": EnvRef.model_validate(plan["env"])}
    if plan["command"] == "ingest":
        return commands.ingest(**arguments)
    if plan["command"] == "record":
        return commands.record(**arguments, threads=threads)
    # Until DVC has noted the output, a kill would make it delete that and ask again.
    resuming = commands.Resuming(depends_on=hash_of(plan["files"]), keep=True)
    learn: Callable[..., Run] = getattr(commands, plan["command"])
    return learn(**arguments, threads=threads, on_progress=on_progress, resuming=resuming)
