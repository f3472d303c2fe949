"""The plan: for each stage, one small file of all that decides its output besides the stages before it."""

import os
from collections.abc import Iterator
from itertools import product
from pathlib import Path
from typing import Any

from eairl.envs import EnvRef, Layout, describe_env
from eairl.errors import EairlError
from eairl.files import write_atomically
from eairl.irl.methods import find_method
from eairl.irl.settings import TrainSettings
from eairl.user_modules import import_user_function
from pipeline.artifacts.fingerprints import code_hash, hash_path, is_installed, user_files
from pipeline.artifacts.publishing import publishing
from pipeline.artifacts.runs import write_json
from pipeline.study.expanding import FOLDERS, PlannedRun, PlannedTask, Study, in_params
from pipeline.study.params import PARAMS, Count

PLAN, INPUTS = Path("plan/runs"), Path("plan/inputs")


def plan_file(kind: str, **names: object) -> Path:
    return Path(FOLDERS[kind].format(**names) + ".json")


def watch(file: str) -> None:
    """Note the hash of one of `files` among the plan's inputs. DVC cannot take a list from params.yaml as `deps`."""
    stamp = Path(os.path.normpath(f"{INPUTS}/_{file}.sha256"))
    if not stamp.is_relative_to(INPUTS):
        raise EairlError(f"{PARAMS}: files: {file} is too far above the study. Give its absolute path.")
    write_atomically(stamp, f"{hash_path(Path(file))}\n".encode())


def write_plan(study: Study) -> None:
    """Check what can be checked before any training, and write the plan."""
    own = _OwnFiles(study)
    _check_environments(study)
    plans: dict[Path, dict[str, Any]] = {}
    for run in study.runs:
        names = {name: getattr(run, name) for name in ("task", "target", "method", "count", "seed")}
        plans[plan_file(run.kind, **names)] = _run_plan(study, run, own)
    for demos in study.demos:
        plans[plan_file("demos", task=demos.task, count=demos.count)] = _demos_plan(study, demos.task, demos.count, own)
    with publishing(study.root / PLAN, "plan") as folder:
        for path in _stage_files(study):
            write_json(folder / path, plans.get(path, {"command": None}))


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
    }
    stages = set()
    for kind, matrix in matrices.items():
        for values in product(*matrix.values()):
            stage = f"{kind}@{'-'.join(map(str, values))}".lower()
            if stage in stages:
                raise EairlError(f"{PARAMS}: two runs would both be called {stage}. Rename a task, target or method.")
            stages.add(stage)
            yield plan_file(kind, **dict(zip(matrix, values, strict=True)))


def _run_plan(study: Study, run: PlannedRun, own: "_OwnFiles") -> dict[str, Any]:
    task = study.tasks[run.task]
    named = (study.targets[run.target].params.env if run.target else None) or task.params.env
    command = "expert" if run.kind == "reference" else run.kind
    arguments: dict[str, Any] = {"seed": run.seed, "settings": run.settings.model_dump(mode="json")}
    if run.method is not None:
        earlier = study.folder("demos" if run.kind == "train" else "train", **vars(run))
        arguments |= {"demos" if run.kind == "train" else "run": _within(study, earlier)}
        arguments |= {"true_reward": task.true_reward}
        if run.kind == "train":
            arguments["method"] = study.methods[run.method]
    with in_params(f"targets.{run.target}" if run.target else f"tasks.{run.task}"):
        return _plan(command, code_hash(command), named, run.env, arguments, own.hashes([named], run.env))


def _demos_plan(study: Study, name: str, count: Count, own: "_OwnFiles") -> dict[str, Any]:
    task = study.tasks[name]
    params = task.params
    with in_params(f"tasks.{name}"):
        hashes = own.hashes([params.env, params.expert], task.env)
        arguments: dict[str, Any]
        if params.demos is not None:
            hashes |= own.watched([Path(params.demos)])
            arguments = {"source": params.demos, "keys": params.keys, "episode_length": params.episode_length}
            arguments["episodes"] = None if count == "all" else count
        else:
            arguments = {"experts": _experts(study, task), "episodes": params.episodes if count == "all" else count}
            arguments |= {
                "seed": (params.expert_seeds or study.params.expert_seeds)[0],
                "true_reward": task.true_reward,
            }
    return _plan("ingest" if params.demos else "record", code_hash("demos"), params.env, task.env, arguments, hashes)


def _experts(study: Study, task: PlannedTask) -> list[str]:
    if isinstance(task.params.expert, str):
        if ":" not in task.params.expert:
            raise EairlError("Its `expert` is neither settings nor module:function. A file goes under `demos`.")
        import_user_function(task.params.expert)
        return [task.params.expert]
    return [_within(study, run.folder) for run in study.select("expert", task=task.name)]


def _plan(
    command: str, code: str, named: str, env: EnvRef, arguments: dict[str, Any], files: dict[str, str]
) -> dict[str, Any]:
    place = {"module": named.rpartition(":")[0], "env": env.model_dump(mode="json")}
    return {"command": command, **place, "arguments": arguments, "code": code, "files": files}


def _within(study: Study, folder: Path) -> str:
    return folder.relative_to(study.root).as_posix()


def _check_environments(study: Study) -> None:
    layouts: dict[str, Layout] = {}
    for name, task in study.tasks.items():
        with in_params(f"tasks.{name}"):
            layouts[name] = describe_env(task.env).layout
    for name, target in study.targets.items():
        with in_params(f"targets.{name}"):
            layout = describe_env(target.env).layout
            for method in dict.fromkeys(str(run.method) for run in study.select("transfer", target=name)):
                settings = study.select("train", task=target.task.name, method=method)[0].settings
                assert isinstance(settings, TrainSettings)
                if settings.reward.inputs is None or not find_method(study.methods[method]).learns_reward:
                    layouts[target.task.name].require_fit(layout, f"what {method} learns", target.env.id)


class _OwnFiles:
    """The user's files. One that a run uses must be listed in `files`, or DVC would not see it change."""

    def __init__(self, study: Study) -> None:
        self._listed = [Path(os.path.abspath(file)) for file in study.params.files]
        self._hashes: dict[Path, str] = {}
        data = {Path(os.path.abspath(task.params.demos)) for task in study.tasks.values() if task.params.demos}
        # Any module might open these, so every run that uses a module depends on them.
        self._assets = [
            path for path in self._listed if path.suffix != ".py" and not any(d.is_relative_to(path) for d in data)
        ]

    def hashes(self, names: list[Any], env: EnvRef) -> dict[str, str]:
        used = user_files(names, env)
        installed = {path.name: hash_path(path) for path in used if is_installed(path)}
        return installed | self.watched([path for path in used if not is_installed(path)] + (used and self._assets))

    def watched(self, paths: list[Path]) -> dict[str, str]:
        named = {Path(os.path.relpath(path)).as_posix(): Path(os.path.abspath(path)) for path in paths}
        for name, path in named.items():
            if not path.exists():
                raise EairlError(f"There is no file at {name}. Paths start from the folder of {PARAMS}.")
        unlisted = [name for name, path in named.items() if not any(map(path.is_relative_to, self._listed))]
        if unlisted:
            raise EairlError(f"It uses files that DVC must watch for changes. Add to `files`: {', '.join(unlisted)}")
        for path in set(named.values()) - self._hashes.keys():
            self._hashes[path] = hash_path(path)
        return {name: self._hashes[path] for name, path in named.items()}
