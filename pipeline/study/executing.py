"""Carrying out one stage of the plan."""

import shutil
import time
from collections.abc import Callable
from contextlib import nullcontext
from pathlib import Path
from typing import Any

from eairl.demos.data import Demos
from eairl.errors import EairlError
from eairl.irl.settings import TrainSettings
from eairl.job import OnProgress, Progress
from eairl.rl.settings import RLSettings
from eairl.user_modules import import_user_module
from pipeline import commands
from pipeline.artifacts.fingerprints import code_hash, hash_of, hash_path
from pipeline.artifacts.loading import Loads, recording_loads
from pipeline.artifacts.publishing import clear_output, move_output, work_folder
from pipeline.artifacts.runs import Run, read_run
from pipeline.study.expanding import RUNS
from pipeline.study.outputs import write_placeholder
from pipeline.study.plan import PLAN, StagePlan, is_left_out, plan_file
from pipeline.study.watching import SteadyFiles

_SECONDS_BETWEEN_CHECKS = 10.0  # under the time between checkpoints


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
    out = RUNS / path.with_suffix("")
    if is_left_out(PLAN / path):
        write_placeholder(out)
        return None
    plan = StagePlan.model_validate_json((PLAN / path).read_bytes())
    unchecked = work_folder(out) / "unchecked"  # nothing reaches `out` until its inputs are known to have held still
    with recording_loads() if plan.may_load_more() else nullcontext() as loads:
        guard = _Guard(plan, loads, work_folder(out), on_progress)
        clear_output(out)
        inputs = plan.files | {name: hash_path(Path(name)) for name in plan.earlier_outputs()}
        made = _carry_out(plan, unchecked, threads, guard.on_progress)
        guard.check()
    if made is None:
        write_placeholder(unchecked)
    move_output(unchecked, out, origin={"request": plan.fingerprint(), "inputs": inputs})
    return read_run(out) if isinstance(made, Run) else made


def _carry_out(plan: StagePlan, out: Path, threads: int | None, on_progress: OnProgress) -> Run | Demos | None:
    if plan.module:
        import_user_module(plan.module)
    arguments = {**plan.arguments, "out": out, "env": plan.env}
    if plan.command == "ingest":
        return commands.ingest(arguments.pop("source"), **arguments)
    if plan.command == "record":
        return commands.record(**arguments, threads=threads)
    from pipeline.commands import references  # it imports torch

    if plan.command == "clone":
        return references.clone(**arguments, threads=threads, on_progress=on_progress)
    arguments["settings"] = (TrainSettings if plan.command == "train" else RLSettings)(**arguments["settings"])
    # Until DVC has noted the output, a kill would make it ask again.
    resuming = commands.Resuming(depends_on=hash_of([plan.files, plan.packages]), keep=True)
    learn: Callable[..., Run] = getattr(references if plan.command == "reference" else commands, plan.command)
    return learn(**arguments, threads=threads, on_progress=on_progress, resuming=resuming)


class _Guard:
    """Fails a stage whose code or files are not those that its plan names, since DVC would vouch for the result."""

    def __init__(self, plan: StagePlan, loads: Loads | None, work: Path, on_progress: OnProgress | None) -> None:
        self._plan, self._loads, self._work, self._on_progress = plan, loads, work, on_progress
        self._require_planned_code()
        self._files = SteadyFiles(plan.files)
        self._next_check = time.monotonic() + _SECONDS_BETWEEN_CHECKS

    def on_progress(self, progress: Progress) -> None:
        if time.monotonic() >= self._next_check:
            self.check()
            self._next_check = time.monotonic() + _SECONDS_BETWEEN_CHECKS
        if self._on_progress:
            self._on_progress(progress)

    def check(self) -> None:
        try:
            self._require_planned_code()
            self._files.require_untouched()
            if self._loads:
                ours = Path(RUNS).resolve()
                self._files.require_all_of(path for path in self._loads.files() if not path.is_relative_to(ours))
        except EairlError:
            shutil.rmtree(self._work, ignore_errors=True)  # its checkpoint is no more to be trusted than its result
            raise

    def _require_planned_code(self) -> None:
        if code_hash(self._plan.command) != self._plan.code:
            raise EairlError("eairl or a library has changed since the study was planned. Run `eairl run`.")
