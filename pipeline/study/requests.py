"""What `params.yaml` asks of each stage: a command, its environment and its arguments, as plain data."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel

from eairl.envs import EnvRef
from eairl.envs.making import batched_task
from pipeline.artifacts.fingerprints import hash_of
from pipeline.study.expanding import PlannedClone, PlannedDemos, PlannedRun, Study


class Request(BaseModel):
    command: Literal["expert", "clone", "record", "ingest", "train", "reference", "transfer"]
    module: str  # the user's, to import first
    env: EnvRef
    arguments: dict[str, Any]

    def fingerprint(self) -> str:
        return hash_of(self.model_dump(mode="json", include=set(Request.model_fields), exclude_defaults=True))

    def earlier_outputs(self) -> list[str]:
        """The folders of the stages that it reads, from the study's root."""
        named = [*map(self.arguments.get, ("demos", "run", "start")), *self.arguments.get("experts", ())]
        return list(dict.fromkeys(name for name in named if name and ":" not in name))

    def users_modules(self) -> list[str]:
        functions = (name.partition(":")[0] for name in self.arguments.get("experts", ()) if ":" in name)
        return list(filter(None, [self.module, *functions]))

    def may_load_more(self) -> bool:
        """Than eairl's own source, that is."""
        return bool(self.users_modules()) or batched_task(self.env) is None


def requests(study: Study) -> Iterator[tuple[PlannedRun | PlannedDemos | PlannedClone, Request]]:
    yield from ((run, _for_run(study, run)) for run in study.runs)
    yield from ((demos, _for_demos(study, demos)) for demos in study.demos)
    yield from ((clone, _for_clone(study, clone)) for clone in study.clones)


def _for_run(study: Study, run: PlannedRun) -> Request:
    task = study.tasks[run.task]
    named = (study.targets[run.target].params.env if run.target else None) or task.params.env
    arguments: dict[str, Any] = {"seed": run.seed, "settings": run.settings.model_dump(mode="json")}
    if run.method is not None:
        earlier = study.folder("demos" if run.kind == "train" else "train", **vars(run))
        arguments |= {"demos" if run.kind == "train" else "run": _within(study, earlier)}
        arguments |= {"true_reward": task.params.true_reward}
    if run.kind == "train":
        arguments["method"] = study.methods[str(run.method)]
        if not study.demos_of(run.task, run.count).actions:
            arguments["actions"] = False
    if run.kind == "reference":
        starts = [expert.folder for expert in study.select("expert", task=run.task)]
        starts += [clone.folder for clone in study.clones if clone.task == run.task]
        start = starts[study.params.reference_seeds.index(run.seed) % len(starts)]
        arguments |= {"start": _within(study, start), "experts": _experts(study, run.task)}
    command = "transfer" if run.kind == "extra_transfer" else run.kind
    return Request(command=command, module=named.rpartition(":")[0], env=run.env, arguments=arguments)


def _for_demos(study: Study, demos: PlannedDemos) -> Request:
    params = study.tasks[demos.task].params
    arguments: dict[str, Any] = {"episodes": demos.episodes}
    if params.demos is None:
        arguments |= {"seed": (params.expert_seeds or study.params.expert_seeds)[0], "true_reward": params.true_reward}
        arguments |= {"failures": demos.failures} if demos.failures else {}
    return _from_demonstrator(study, demos.task, "ingest" if params.demos else "record", arguments)


def _for_clone(study: Study, clone: PlannedClone) -> Request:
    params = study.tasks[clone.task].params
    arguments = {
        "seed": clone.seed,
        "settings": clone.settings,
        **({} if params.demos else {"episodes": params.episodes}),
    }
    return _from_demonstrator(study, clone.task, "clone", arguments)


def _from_demonstrator(study: Study, name: str, command: Any, arguments: dict[str, Any]) -> Request:
    task = study.tasks[name]
    params = task.params
    source: dict[str, Any] = {"experts": _experts(study, name)}
    if params.demos is not None:
        source = {"source": params.demos, **params.reading}
    return Request(command=command, module=params.env.rpartition(":")[0], env=task.env, arguments=source | arguments)


def _experts(study: Study, task: str) -> list[str]:
    """Their folders, or the user's function. A file has none."""
    expert = study.tasks[task].params.expert
    return (
        [expert]
        if isinstance(expert, str)
        else [_within(study, run.folder) for run in study.select("expert", task=task)]
    )


def _within(study: Study, folder: Path) -> str:
    return folder.relative_to(study.root).as_posix()
