"""A formula as YAML, for people to copy and edit. It is data, and is never run as code."""

import io
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any

from pydantic import BeforeValidator, Discriminator, Field, NonNegativeFloat, Tag, ValidationError

from eairl.envs import EnvRef, Layout
from eairl.errors import EairlError, unknown
from eairl.files import parse_yaml, write_atomically, write_tensors
from eairl.rewards.formula import UNBOUND, Ends, Formula
from eairl.rewards.reward import YAML_SUFFIXES
from eairl.rewards.terms import Region, Term
from eairl.settings import Settings

FORMULA_FORMAT = 1
_LARGEST_FILE, _MOST_TERMS = 1 << 20, 256

_GUIDE = """\
# Edit a copy of this file, and give it to `eairl check` or `eairl transfer`. A step is paid the sum of the terms.
#
#   {weight: 2, of: x}                       2·x
#   {weight: -2, of: x, at: 1.5}             −2·|x − 1.5|
#   {weight: -2, of: x, minus: y, at: 0}     −2·|x − y|
#   {weight: -2, of: x, at_most: 3}          −2·max(0, x − 3); at_least is the other side, and a term may have both
#
# `of` names one of the columns below, one of `angles`, `effort` or `action_change`. `ends` is what each step after a
# true end is paid, so keep `failure` below what a poor step earns.
"""


def _kind_of(term: Any) -> str:
    return (
        "learned term" if isinstance(term, Region) or (isinstance(term, dict) and "region" in term) else "simple term"
    )


_EitherTerm = Annotated[
    Annotated[Term, Tag("simple term")] | Annotated[Region, Tag("learned term")], Discriminator(_kind_of)
]


class _Contents(Settings):
    format: int = FORMULA_FORMAT
    terms: Annotated[tuple[_EitherTerm, ...], BeforeValidator(lambda terms: terms or ()), Field(max_length=_MOST_TERMS)]
    ends: Ends = Ends()
    angles: dict[str, tuple[str, str]] = {}  # noqa: RUF012
    env: EnvRef | None = None
    shares: dict[str, NonNegativeFloat] = {}  # noqa: RUF012
    columns: Layout = UNBOUND


def read_formula(path: Path) -> Formula:
    if not path.is_file():
        raise EairlError(f"There is no reward file at {path}.")
    if path.stat().st_size > _LARGEST_FILE:
        raise EairlError(f"{path} is larger than a formula can be, which is 1 MB.")
    try:
        contents = parse_yaml(path.read_bytes().replace("−".encode(), b"-"))  # the sign that formulas are printed with
    except EairlError as error:
        raise EairlError(f"{path}: {error}") from error
    return formula_of(contents, path)


def formula_of(contents: Any, path: Path) -> Formula:
    if not isinstance(contents, dict):
        raise EairlError(f"{path} is not a formula. It needs a line `terms:`, with a list of terms below it.")
    if isinstance(contents.get("format"), int) and contents["format"] > FORMULA_FORMAT:
        raise EairlError(f"{path} was written by a newer eairl. Upgrade to read it.")
    try:
        read = _Contents.model_validate(contents)
    except ValidationError as error:
        raise EairlError(f"{path}: {_explain(error)}") from None
    if read.ends.goal_when and read.ends.goal is None:
        raise EairlError(f"{path}: ends has `goal_when`, so it needs `goal`, the pay for each step after such an end.")
    return Formula(read.terms, read.columns, read.ends, read.angles, read.env, read.shares)


def _explain(error: ValidationError) -> str:
    # A misspelt key also shows as a missing one, and the misspelling says more.
    fault = min(error.errors(), key=lambda fault: fault["type"] != "extra_forbidden")
    path = [f"item {part + 1}" if isinstance(part, int) else part for part in fault["loc"] if " " not in str(part)]
    if fault["type"] == "extra_forbidden":
        keys = {key for kind in (_Contents, Term, Region, Ends) for key in kind.model_fields}
        return ": ".join([*path[:-1], str(unknown("key", str(fault["loc"][-1]), sorted(keys - {path[-1]})))])
    if fault["type"] == "invalid_key":
        return ": ".join([*path[:-1], "a number stands alone. Write decimals with a point, as in 1.5."])
    if fault["type"] == "missing":
        return ": ".join([*path[:-1], f"`{path[-1]}` is missing. Add it."])
    reason = fault["msg"].removeprefix("Value error, ").replace("a valid tuple", "a list")
    return ": ".join([*path, f"{reason[0].lower()}{reason[1:]} (found {fault['input']!r:.60})."])


def write_formula(formula: Formula, path: Path) -> None:
    def plain(part: Settings) -> dict[str, Any]:
        return part.model_dump(mode="json", exclude_defaults=True)

    contents = {
        "format": FORMULA_FORMAT,
        "terms": [{"weight": term.weight} | plain(term) for term in formula.terms],
        "ends": {"failure": formula.ends.failure} | plain(formula.ends),
        "angles": dict(formula.angles),
        "env": formula.env and plain(formula.env),
        "shares": dict(formula.shares),
        "columns": None if formula.layout == UNBOUND else asdict(formula.layout),
    }
    contents = {key: value for key, value in contents.items() if value or key == "terms"}
    if path.suffix.lower() not in YAML_SUFFIXES:
        return write_tensors(path, "reward", {}, contents)
    from ruamel.yaml import YAML

    yaml, text = YAML(typ="safe", pure=True), io.StringIO()
    yaml.width, yaml.sort_base_mapping_type_on_output = 120, False  # type: ignore[assignment]
    yaml.representer.ignore_aliases = lambda _: True
    yaml.dump(contents, text)
    write_atomically(path, (_GUIDE + text.getvalue()).encode())
