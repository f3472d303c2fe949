"""The form of `params.yaml`."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, Literal, get_args

from pydantic import AfterValidator, BeforeValidator, Field, StrictInt, ValidationError, model_validator

from eairl.errors import EairlError, unknown
from eairl.files import parse_yaml
from eairl.settings import Settings

PARAMS = "params.yaml"
NAME = r"[A-Za-z0-9][A-Za-z0-9_-]{0,63}"  # names become folders and DVC stages

_IF_EMPTY = {"targets": ", as {} if there are none", "files": ", as [] if there are none"}

Count = int | str  # a number of episodes, "all", or the name of a set of demonstrations


def _matching(pattern: str, advice: str) -> AfterValidator:
    def check(name: str) -> str:
        if not re.fullmatch(pattern, name):
            raise ValueError(advice)
        return name

    return AfterValidator(check)


def _blank_is(empty: Callable[[], Any]) -> BeforeValidator:
    return BeforeValidator(lambda value: empty() if value is None else value)


def _distinct(values: list[Any]) -> list[Any]:
    if len(set(values)) < len(values):
        raise ValueError("it lists a value twice")
    return values


def _count(value: Any) -> Count:
    if value != "all" and (type(value) is not int or value < 1):
        raise ValueError("give a number of episodes, or all")
    return value


def _sets(value: Any) -> Any:
    """A list of numbers is short for sets that are named after them."""
    if isinstance(value, dict):
        for name in value:
            if not (isinstance(name, str) and re.fullmatch(NAME, name) and name[0].isalpha()):
                raise ValueError("a set's name starts with a letter, and has up to 64 letters, digits, _ and -")
        return {name: each if isinstance(each, dict) else {"episodes": each or "all"} for name, each in value.items()}
    if not isinstance(value, list):
        raise ValueError("write a list, such as [5, 20] or [all]")
    return {count: {"episodes": count} for count in _distinct(list(map(_count, value)))}


def _given(value: Any) -> Any:
    if value in (None, ""):
        raise ValueError("it is blank; fill it in, or leave the line out")
    return value


_NOT_BLANK = BeforeValidator(_given)
Name = Annotated[str, _matching(NAME, "a name has up to 64 letters, digits, _ and -")]
TargetName = Annotated[str, _matching(f"{NAME}/{NAME}", "a target is named TASK/NAME, in letters, digits, _ and -")]
EnvName = Annotated[str, _matching(r"\S+", "an environment's id has no spaces")]
FileName = Annotated[str, _matching(r"[^@]+", "DVC cannot watch a path with @ in it; rename it, or list its folder")]
Values = Annotated[dict[str, Any], _blank_is(dict)]
Seeds = Annotated[list[Annotated[StrictInt, Field(ge=0)]], Field(min_length=1), AfterValidator(_distinct)]
Rules = Annotated[list[StrictInt | str], BeforeValidator(lambda value: value if type(value) is list else [value])]
Failures = Annotated[StrictInt, Field(ge=0)]
Methods = Annotated[
    dict[Name, Values], BeforeValidator(lambda value: dict.fromkeys(map(str, value)) if type(value) is list else value)
]


class PlaceParams(Settings):
    """What tasks and targets share."""

    env: Annotated[EnvName | None, _NOT_BLANK] = Field(None, description="Its id, if it is not the task's")
    kwargs: Values = Field({}, description="Keyword arguments of the environment")
    world: Values = Field({}, description="Changes to its physics or walls")
    settings: Values = Field({}, description="Settings of every run here")
    methods: Methods = Field({}, description="Settings of single methods here")
    only: list[str] | None = Field(None, description="The methods to run here, if not all")

    @model_validator(mode="before")
    @classmethod
    def _from_id_alone(cls, value: Any) -> Any:
        return {"env": value} if isinstance(value, str) else value or {}


class TaskParams(PlaceParams):
    env: EnvName = Field(description="A Gymnasium id, or `module:EnvId`")
    expert: Values | str = Field({}, description="Settings of the expert alone, or your own as `module:function`")
    expert_seeds: Seeds | None = Field(None, description="Which of the study's `expert_seeds` to use, if not all")
    episodes: int = Field(20, ge=1, description="Episodes that the experts record for `all`")
    demos: Annotated[str | None, _NOT_BLANK] = Field(
        None, description="A file or folder of demonstrations, in place of an expert"
    )
    keys: dict[str, str] = Field({}, description="Its key names, as for `eairl ingest --key`")
    episode_length: int | None = Field(
        None, ge=1, description="Its episodes' length, where it does not mark their ends"
    )
    keep: Rules = Field([], description="Only these of its episodes, such as `0,3-5` or `success=1`")
    drop: Rules = Field([], description="Episodes of it to leave out, given in the same way")
    rate: float | None = Field(None, gt=0, description="Its rows a second, in place of any time column")
    other_physics: bool = Field(False, description="True if it is of another robot or world than the simulator's")
    failures: Failures = Field(0, description="How many of the recorded episodes fail, unmarked")
    actions: bool = Field(True, description="False to learn as if the demonstrations' actions were unknown")
    train: Values = Field({}, description="Settings of `train` alone")
    true_reward: bool = Field(True, description="False if the environment's own reward means nothing")

    @property
    def reading(self) -> dict[str, Any]:
        """The options of `ingest` that are given for `demos`."""
        options = {"keys", "episode_length", "keep", "drop", "rate", "other_physics"}
        return self.model_dump(include=options, exclude_defaults=True)


class TargetParams(PlaceParams):
    reference: Values = Field({}, description="Settings of the true-reward reference alone")


class _Limited(Settings):
    seeds: Seeds | None = Field(None, description="Which of the study's `seeds` to use, if not all")
    only: list[str] | None = Field(None, description="The methods to run, if not all")

    def takes(self, method: str, seed: int) -> bool:
        return (self.only is None or method in self.only) and (self.seeds is None or seed in self.seeds)


class DemosParams(_Limited):
    episodes: Annotated[int | Literal["all"], BeforeValidator(_count)] = Field("all", description="How many, or `all`")
    failures: Failures | None = Field(None, description="How many of them fail, in place of the task's `failures`")
    actions: bool = Field(True, description="False to learn as if their actions were unknown")


class ExtraTransferParams(_Limited):
    settings: Values = Field(description="What sets it apart from the usual transfer")
    demonstrations: list[Count] | None = Field(None, description="Which of the study's `demonstrations`, if not all")


class Params(Settings):
    """DVC reads these keys too, so none but `settings` and `extra_transfers` can be left out."""

    seeds: Seeds = Field(description="Each is a full train and transfer")
    expert_seeds: Seeds = Field(description="An expert for each; they share a task's demonstrations")
    reference_seeds: Seeds = Field(
        description="A true-reward policy for each in every target; the best is the reference"
    )
    demonstrations: Annotated[dict[Count, DemosParams], Field(min_length=1), BeforeValidator(_sets)] = Field(
        description="Numbers of episodes to learn from, or `all`; or named sets, of which the first is the main one"
    )
    methods: Methods = Field(min_length=1, description="Each with its settings; `method:` in them makes a variant")
    tasks: dict[Name, TaskParams] = Field(min_length=1, description="Where rewards are learned")
    targets: dict[TargetName, TargetParams] = Field(description="Where they are used, each named `TASK/NAME`")
    extra_transfers: dict[Name, ExtraTransferParams] = Field(
        {}, description="Further transfers of the same rewards with other settings, scored against the same references"
    )
    files: list[FileName] = Field(description="Your own modules, models and data, for DVC to watch")
    settings: Values = Field({}, description="Settings of every run")

    @property
    def main_count(self) -> Count:
        """The first set that has a name, which `all` is, or else the largest."""
        names = [count for count in self.demonstrations if isinstance(count, str)]
        return names[0] if names else max(self.demonstrations)


def read_params(root: Path) -> Params:
    try:
        content = parse_yaml((root / PARAMS).read_bytes())
    except FileNotFoundError:
        raise EairlError(f"There is no {PARAMS} in {root}. Start a study with `eairl init DIR`.") from None
    except EairlError as error:
        raise EairlError(f"{PARAMS}: {error}") from None
    try:
        return Params.model_validate(content or {})
    except ValidationError as error:
        raise EairlError(_explain(error)) from None


def _explain(error: ValidationError) -> str:
    # A misspelt key also shows as a missing one, and the misspelling says more.
    fault = min(error.errors(), key=lambda fault: fault["type"] != "extra_forbidden")
    path = [str(part) for part in fault["loc"] if "[" not in str(part)]
    where = ": ".join([PARAMS, ".".join(path)]) if path else PARAMS
    if fault["type"] == "extra_forbidden":
        kind = get_args(Params.model_fields[path[0]].annotation)[1] if len(path) > 1 else Params
        mend = unknown("key", path[-1], kind.model_fields)
        return f"{where}: {mend}\nA setting such as steps goes under `settings:`."
    if fault["type"] == "missing":
        return f"{where} is missing. Add it{_IF_EMPTY.get(path[0], '')}."
    advice = {
        "list_type": "write a list, such as [1, 2] or []",
        "dict_type": "write `name: value` lines below it, or {}",
        "model_type": "write `name: value` lines",
    }.get(fault["type"], fault["msg"].removeprefix("Value error, "))
    return f"{where}: {advice[0].lower()}{advice[1:]} (found {fault['input']!r:.60})."
