"""What `params.yaml` asks of each stage: a command, its environment and its arguments, as plain data."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel

from eairl.envs import EnvRef
from eairl.envs.making import batched_task
from pipeline.artifacts.fingerprints import hash_of
from pipeline.study.expanding import PlannedDemos, PlannedRun, Study


class Request(BaseModel):
    command: Literal["expert", "record", "ingest", "train", "transfer"]
    module: str  # the user's, to import first
    env: EnvRef
    arguments: dict[str, Any]

    def fingerprint(self) -> str:
        return hash_of(self.model_dump(mode="json", include=set(Request.model_fields), exclude_defaults=True))

    def earlier_outputs(self) -> list[str]:
        """The folders of the stages that it reads, from the study's root."""
        named = [self.arguments.get("demos"), self.arguments.get("run"), *self.arguments.get("experts", ())]
        return [name for name in named if name and ":" not in name]

    def users_modules(self) -> list[str]:
        functions = (name.partition(":")[0] for name in self.arguments.get("experts", ()) if ":" in name)
        return list(filter(None, [self.module, *functions]))

    def may_load_more(self) -> bool:
        """Than eairl's own source, that is."""
        return bool(self.users_modules()) or batched_task(self.env) is None


def requests(study: Study) -> Iterator[tuple[PlannedRun | PlannedDemos, Request]]:
    yield from ((run, _for_run(study, run)) for run in study.runs)
    yield from ((demos, _for_demos(study, demos)) for demos in study.demos)


def _for_run(study: Study, run: PlannedRun) -> Request:
    task = study.tasks[run.task]
    named = (study.targets[run.target].params.env if run.target else None) or task.params.env
    arguments: dict[str, Any] = {"seed": run.seed, "settings": run.settings.model_dump(mode="json")}
    if run.method is not None:
        earlier = study.folder("demos" if run.kind == "train" else "train", **vars(run))
        arguments |= {"demos" if run.kind == "train" else "run": _within(study, earlier)}
        arguments |= {"true_reward": task.true_reward}
        if run.kind == "train":
            arguments["method"] = study.methods[run.method]
    command = "expert" if run.kind == "reference" else run.kind
    return Request(command=command, module=named.rpartition(":")[0], env=run.env, arguments=arguments)


def _for_demos(study: Study, demos: PlannedDemos) -> Request:
    task = study.tasks[demos.task]
    params = task.params
    arguments: dict[str, Any]
    if params.demos is not None:
        arguments = {"source": params.demos, "keys": params.keys, "episode_length": params.episode_length}
        arguments["episodes"] = None if demos.count == "all" else demos.count
    else:
        trained = [_within(study, run.folder) for run in study.select("expert", task=task.name)]
        arguments = {
            "experts": trained or [params.expert],
            "episodes": params.episodes if demos.count == "all" else demos.count,
            "seed": (params.expert_seeds or study.params.expert_seeds)[0],
            "true_reward": task.true_reward,
        }
    module = params.env.rpartition(":")[0]
    return Request(command="ingest" if params.demos else "record", module=module, env=task.env, arguments=arguments)


def _within(study: Study, folder: Path) -> str:
    return folder.relative_to(study.root).as_posix()
