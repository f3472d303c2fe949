"""From `params.yaml` to every run that it names, with its folder and its resolved settings."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import product
from pathlib import Path
from typing import Any, Literal

from eairl.envs import EnvRef, env_ref, has_true_reward
from eairl.errors import EairlError, unknown
from eairl.irl.methods import find_method
from eairl.irl.settings import TrainSettings, train_settings
from eairl.rl.settings import RLSettings, rl_settings
from eairl.settings import Overrides, merge, resolve, setting_names
from pipeline.artifacts.runs import Run, is_run, read_run
from pipeline.study.params import PARAMS, Count, Params, PlaceParams, TargetParams, TaskParams, read_params

Kind = Literal["expert", "train", "reference", "transfer", "extra_transfer"]

# Folders under runs/, as dvc.yaml has them. A target's key is TASK/NAME.
FOLDERS = {
    "expert": "{task}/expert/seed{seed}",
    "demos": "{task}/demos/{count}",
    "train": "{task}/train/{method}/{count}-seed{seed}",
    "reference": "{target}/reference/seed{seed}",
    "transfer": "{target}/transfer/{method}/{count}-seed{seed}",
    "extra_transfer": "{target}/transfer/{method}/{count}-seed{seed}-{extra}",
}
RUNS = "runs"


@dataclass(frozen=True)
class PlannedTask:
    name: str
    env: EnvRef
    params: TaskParams

    @property
    def true_reward(self) -> bool:
        return self.params.true_reward and has_true_reward(self.env)

    @property
    def trains_experts(self) -> bool:
        """Otherwise the demonstrations are the user's, and their mean return is the reference."""
        return self.params.demos is None and not isinstance(self.params.expert, str)


@dataclass(frozen=True)
class PlannedTarget:
    name: str  # TASK/NAME
    task: PlannedTask
    env: EnvRef
    params: TargetParams

    @property
    def true_reward(self) -> bool:
        return self.task.params.true_reward and has_true_reward(self.env)


@dataclass(frozen=True)
class PlannedDemos:
    task: str
    count: Count
    folder: Path
    episodes: int | None  # None for the whole of a file
    failures: int
    actions: bool


@dataclass(frozen=True)
class PlannedClone:
    """Where a task trains no expert, its references start from a clone of the demonstrator, kept in the same place."""

    task: str
    folder: Path
    seed: int
    settings: dict[str, Any]


@dataclass(frozen=True)
class PlannedRun:
    kind: Kind
    folder: Path
    env: EnvRef
    settings: RLSettings | TrainSettings
    seed: int
    task: str
    target: str | None = None  # in a reference or a transfer
    method: str | None = None  # as `params.yaml` names it, in a train or a transfer; see `Study.methods`
    count: Count | None = None  # of demonstrations, likewise
    extra: str | None = None  # which of `extra_transfers` it is

    def read(self) -> Run | None:
        """None until it has been run."""
        return read_run(self.folder) if is_run(self.folder) else None


@dataclass(frozen=True)
class Study:
    root: Path
    params: Params
    methods: dict[str, str] = field(default_factory=dict)  # each name, and the library's method behind it
    tasks: dict[str, PlannedTask] = field(default_factory=dict)
    targets: dict[str, PlannedTarget] = field(default_factory=dict)
    demos: list[PlannedDemos] = field(default_factory=list)
    clones: list[PlannedClone] = field(default_factory=list)
    runs: list[PlannedRun] = field(default_factory=list)

    def select(self, kind: Kind, **fields: Any) -> list[PlannedRun]:
        """For example `select("transfer", target="maze/left", method="eairl")`, in the order of `params.yaml`."""
        wanted = {"kind": kind, **fields}.items()
        return [run for run in self.runs if all(getattr(run, name) == value for name, value in wanted)]

    def demos_of(self, task: str, count: Count | None) -> PlannedDemos:
        return next(demos for demos in self.demos if (demos.task, demos.count) == (task, count))

    def folder(self, kind: str, /, **names: object) -> Path:
        return self.root / RUNS / FOLDERS[kind].format(**names)


def load_study(root: str | Path = ".") -> Study:
    """The study in `root`. It imports the modules that `params.yaml` names, and looks at no output."""
    study = Study(Path(root), read_params(Path(root)))
    params = study.params
    with in_params("settings"):
        _for_rl(params.settings)
    for name, settings in params.methods.items():
        with in_params(f"methods.{name}"):
            study.methods[name] = str(settings.get("method", name))
            find_method(study.methods[name])
    _check_limits(study)
    for name, task in params.tasks.items():
        with in_params(f"tasks.{name}"):
            study.tasks[name] = PlannedTask(name, env_ref(task.env, task.kwargs, task.world), task)
        _add_task_runs(study, study.tasks[name])
    for name, target in params.targets.items():
        with in_params(f"targets.{name}"):
            source = name.partition("/")[0]
            _require_among("task", [source], study.tasks)
            env = env_ref(target.env or study.tasks[source].env, target.kwargs, target.world)
            study.targets[name] = PlannedTarget(name, study.tasks[source], env, target)
            _add_target_runs(study, study.targets[name])
    for planned in study.tasks.values():
        if not planned.trains_experts and study.select("reference", task=planned.name):
            with in_params(f"tasks.{planned.name}"):
                _add_clone(study, planned)
    return study


@contextmanager
def in_params(where: str) -> Iterator[None]:
    """Say where in the file an error comes from."""
    try:
        yield
    except EairlError as error:
        raise EairlError(f"{PARAMS}: {where}: {error}") from error


def _add_task_runs(study: Study, task: PlannedTask) -> None:
    params, own = study.params, task.params

    with in_params(f"tasks.{task.name}"):
        _check_task(task, params)
        methods = _methods_in(own, study.methods)
        if task.trains_experts:
            assert isinstance(own.expert, dict)
            shared = _for_rl(merge(params.settings, own.settings))
            for seed in own.expert_seeds or params.expert_seeds:
                settings = rl_settings(task.env, merge(shared, own.expert))
                _add_run(study, "expert", task.env, settings, seed=seed, task=task.name)
        for count in params.demonstrations:
            _add_demos(study, task, count)
    for method in methods:
        with in_params(f"method {method} in task {task.name}"):
            variant = {key: value for key, value in params.methods[method].items() if key != "method"}
            shared = _for_training(merge(params.settings, own.settings))
            overrides = merge(shared, own.train, variant, own.methods.get(method, {}))
            resolved = train_settings(task.env, study.methods[method], overrides)
            infers_actions = resolved.formula.enabled and find_method(study.methods[method]).learns_reward
            for count, seed in product(params.demonstrations, params.seeds):
                if not params.demonstrations[count].takes(method, seed):
                    continue
                if not (infers_actions or study.demos_of(task.name, count).actions):
                    raise EairlError("It needs actions, and `actions` is false. Leave the method out with `only`.")
                _add_run(study, "train", task.env, resolved, seed=seed, task=task.name, method=method, count=count)


def _add_demos(study: Study, task: PlannedTask, count: Count) -> None:
    own, wanted = task.params, study.params.demonstrations[count]
    failures = own.failures if wanted.failures is None else wanted.failures
    episodes = wanted.episodes if wanted.episodes != "all" else None if own.demos else own.episodes
    experts = len(study.select("expert", task=task.name))
    if failures and own.demos:
        raise EairlError("Only an expert's episodes can be made to fail, and it has `demos`. Leave out `failures`.")
    if episodes is not None and episodes < failures:
        raise EairlError(f"{failures} of {episodes} episodes cannot fail. Use more demonstrations or fewer `failures`.")
    if episodes is not None and episodes < experts:
        raise EairlError(f"Each of its {experts} experts needs an episode. Use more demonstrations or fewer experts.")
    folder = study.folder("demos", task=task.name, count=count)
    study.demos.append(PlannedDemos(task.name, count, folder, episodes, failures, own.actions and wanted.actions))


def _add_clone(study: Study, task: PlannedTask) -> None:
    seed, own = study.params.expert_seeds[0], task.params
    settings = train_settings(task.env, "bc", _for_training(merge(study.params.settings, own.settings)))
    # Only what cloning reads, so that tuning a method does not retrain the references.
    read = settings.model_dump(mode="json", include={"steps": True, "bc": True, "ppo": {"hidden", "initial_std"}})
    study.clones.append(PlannedClone(task.name, study.folder("expert", task=task.name, seed=seed), seed, read))


def _add_target_runs(study: Study, target: PlannedTarget) -> None:
    params, own = study.params, target.params
    names = {"task": target.task.name, "target": target.name}
    if target.name.partition("/")[2].lower() in FOLDERS:
        raise EairlError(f"A target cannot be called {', '.join(FOLDERS)}. Rename it.")
    shared = merge(_for_rl(params.settings), own.settings)
    settings = rl_settings(target.env, merge(shared, own.reference))
    for seed in params.reference_seeds if target.true_reward else ():
        _add_run(study, "reference", target.env, settings, seed=seed, **names)
    for method in _methods_in(own, _methods_in(target.task.params, study.methods)):
        overrides = merge(shared, own.methods.get(method, {}))
        trained = [(run.count, run.seed) for run in study.select("train", task=target.task.name, method=method)]
        settings = rl_settings(target.env, overrides)
        for count, seed in trained:
            _add_run(study, "transfer", target.env, settings, seed=seed, method=method, count=count, **names)
        for extra, wanted in params.extra_transfers.items() if find_method(study.methods[method]).learns_reward else ():
            settings = rl_settings(target.env, merge(overrides, wanted.settings))
            for count, seed in trained:
                if wanted.takes(method, seed) and (wanted.demonstrations is None or count in wanted.demonstrations):
                    which = {"method": method, "count": count, "seed": seed, "extra": extra}
                    _add_run(study, "extra_transfer", target.env, settings, **which, **names)


def _add_run(study: Study, kind: Kind, env: EnvRef, settings: RLSettings | TrainSettings, **names: Any) -> None:
    study.runs.append(PlannedRun(kind, study.folder(kind, **names), env, settings, **names))


def _check_task(task: PlannedTask, params: Params) -> None:
    own = task.params
    if own.demos is not None and own.model_fields_set & {"expert", "expert_seeds", "episodes"}:
        raise EairlError("It has `demos`, so there is no expert. Leave out `expert`, `expert_seeds` and `episodes`.")
    if isinstance(own.expert, str) and ":" not in own.expert:
        raise EairlError("Its `expert` is neither settings nor module:function. A file goes under `demos`.")
    if own.demos is None and own.reading:
        raise EairlError(f"`{next(iter(own.reading))}` describes a file. Name it with `demos`.")
    if task.trains_experts and not task.true_reward:
        raise EairlError("No expert can be trained without a true reward. Give `demos` or `expert: module:function`.")
    if not set(own.expert_seeds or ()) <= set(params.expert_seeds):
        raise EairlError("Its expert_seeds must be among the study's. Add them to the list at the top.")


def _check_limits(study: Study) -> None:
    params = study.params
    for key in ("demonstrations", "extra_transfers"):
        for name, limited in getattr(params, key).items():
            with in_params(f"{key}.{name}"):
                _require_among("method", limited.only or (), study.methods)
                if not set(limited.seeds or ()) <= set(params.seeds):
                    raise EairlError("Its seeds must be among the study's. Add them to the list at the top.")
    for name, extra in params.extra_transfers.items():
        with in_params(f"extra_transfers.{name}"):
            resolve(RLSettings, extra.settings)
            _require_among(
                "set of demonstrations", map(str, extra.demonstrations or ()), [*map(str, params.demonstrations)]
            )


def _methods_in(place: PlaceParams, available: Iterable[str]) -> list[str]:
    _require_among("method", [*place.methods, *(place.only or ())], available)
    return [method for method in available if place.only is None or method in place.only]


def _require_among(kind: str, names: Iterable[str], known: Iterable[str]) -> None:
    for name in names:
        if name not in known:
            raise unknown(kind, name, known)


def _for_rl(shared: Overrides) -> dict[str, Any]:
    return _part_for(RLSettings, shared)


def _for_training(shared: Overrides) -> dict[str, Any]:
    return _part_for(TrainSettings, shared)


def _part_for(kind: type[RLSettings | TrainSettings], shared: Overrides) -> dict[str, Any]:
    """Shared settings reach each run that has them."""
    groups = merge(shared)
    for group in groups.keys() - RLSettings.model_fields.keys() - TrainSettings.model_fields.keys():
        name = next((key for key in shared if key.partition(".")[0] == group), group)
        raise unknown("setting", name, [*setting_names(TrainSettings), *setting_names(RLSettings)])
    return {group: value for group, value in groups.items() if group in kind.model_fields}
