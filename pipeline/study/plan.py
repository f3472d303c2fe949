"""The plan: for each stage, one small file of all that decides its output besides the stages before it."""

import functools
import json
from collections.abc import Iterator
from itertools import product
from pathlib import Path
from typing import Any

from eairl.envs import Layout, describe_env
from eairl.errors import EairlError
from eairl.irl.methods import find_method
from eairl.irl.settings import TrainSettings
from eairl.user_modules import import_user_function
from pipeline.artifacts.fingerprints import code_hash
from pipeline.artifacts.publishing import publishing
from pipeline.artifacts.runs import write_json
from pipeline.study.expanding import FOLDERS, RUNS, Study, in_params
from pipeline.study.params import PARAMS
from pipeline.study.probing import Findings, Probe, try_out
from pipeline.study.requests import Request, requests
from pipeline.study.stamps import write_stamps
from pipeline.study.watching import ListedFiles, watch

PLAN = Path("plan/runs")


class StagePlan(Request):
    """A request, and the hashes of what will carry it out."""

    code: str
    files: dict[str, str]  # the user's
    packages: dict[str, str] = {}  # noqa: RUF012


def plan_file(kind: str, **names: object) -> Path:
    return Path(FOLDERS[kind].format(**names) + ".json")


def is_left_out(path: Path) -> bool:
    """Whether `path` is the plan of a combination that the study leaves out."""
    return json.loads(path.read_bytes())["command"] is None


def write_plan(study: Study) -> None:
    """Check what can be checked before any training, and write the plan."""
    _check_environments(study)
    paths = list(_stage_files(study))
    plans = dict(_stage_plans(study))
    with publishing(study.root / PLAN, "plan") as folder:
        for path in paths:
            write_json(folder / path, plans[path].model_dump(mode="json") if path in plans else {"command": None})
    # DVC records the plan against these, so they must tell of what it was made from, even if that has just changed.
    write_stamps(study.root)
    for file in study.params.files:
        watch(file)


def _stage_plans(study: Study) -> Iterator[tuple[Path, StagePlan]]:
    asked = list(requests(study))
    probes = {
        planned.folder: Probe(modules=request.users_modules(), env=request.env)
        for planned, request in asked
        if request.may_load_more()
    }
    findings = try_out(probes.values())
    listed, code = ListedFiles(study, findings.values()), functools.cache(code_hash)
    for planned, request in asked:
        found = findings[probes[planned.folder].model_dump_json()] if planned.folder in probes else Findings()
        target = getattr(planned, "target", None)
        with in_params(f"targets.{target}" if target else f"tasks.{planned.task}"):
            files = listed.behind(found, runs_users_code=bool(request.users_modules()))
            if "source" in request.arguments:
                files |= listed.demonstrations(request.arguments["source"])
        plan = StagePlan(**dict(request), code=code(request.command), files=files, packages=found.packages)
        yield Path(f"{planned.folder.relative_to(study.root / RUNS)}.json"), plan


def _stage_files(study: Study) -> Iterator[Path]:
    """DVC makes a stage for every combination, including those that the study leaves out."""
    params = study.params
    learned = {"method": params.methods, "count": params.demonstrations, "seed": params.seeds}
    matrices: dict[str, dict[str, Any]] = {
        "expert": {"task": params.tasks, "seed": params.expert_seeds},
        "demos": {"task": params.tasks, "count": params.demonstrations},
        "train": {"task": params.tasks, **learned},
        "reference": {"target": params.targets, "seed": params.reference_seeds},
        "transfer": {"target": params.targets, **learned},
        "extra_transfer": {"target": params.targets, **learned, "extra": params.extra_transfers},
    }
    stages = set()
    for kind, matrix in matrices.items():
        for values in product(*matrix.values()):
            stage = f"{kind}@{'-'.join(map(str, values))}".lower()
            if stage in stages:
                raise EairlError(f"{PARAMS}: two runs would both be called {stage}. Rename a task, target or method.")
            stages.add(stage)
            yield plan_file(kind, **dict(zip(matrix, values, strict=True)))


def _check_environments(study: Study) -> None:
    layouts: dict[str, Layout] = {}
    for name, task in study.tasks.items():
        with in_params(f"tasks.{name}"):
            layouts[name] = describe_env(task.env).layout
            if isinstance(task.params.expert, str):
                import_user_function(task.params.expert)
    for name, target in study.targets.items():
        with in_params(f"targets.{name}"):
            layout = describe_env(target.env).layout
            for method in dict.fromkeys(str(run.method) for run in study.select("transfer", target=name)):
                settings = study.select("train", task=target.task.name, method=method)[0].settings
                assert isinstance(settings, TrainSettings)
                if settings.reward.inputs is None or not find_method(study.methods[method]).learns_reward:
                    layouts[target.task.name].require_fit(layout, f"what {method} learns", target.env.id)
