"""The base of all typed settings, and layering of defaults and overrides."""

import re
from collections.abc import Iterator, Mapping
from typing import Any, cast

from pydantic import BaseModel, ConfigDict, ValidationError

from eairl.errors import EairlError, unknown

Overrides = Mapping[str, Any]
"""Nested (`{"ppo": {"gamma": 0.9}}`) or dotted (`{"ppo.gamma": 0.9}`)."""


class Settings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True)


def merge(*layers: Overrides) -> dict[str, Any]:
    """One nested dict, in which later layers win."""
    merged: dict[str, Any] = {}
    for layer in layers:
        for key, value in layer.items():
            head, dot, rest = str(key).partition(".")
            if dot:
                value = {rest: value}
            if isinstance(value, Mapping):
                earlier = merged.get(head)
                value = merge(earlier if isinstance(earlier, dict) else {}, value)
            merged[head] = value
    return merged


def resolve[S: Settings](kind: type[S], *layers: Overrides | Settings | None) -> S:
    """Validated settings from layers of overrides, later ones winning. Settings that are already resolved are kept."""
    if layers and type(layers[-1]) is kind:
        return cast(S, layers[-1])
    values = merge(*(layer.model_dump() if isinstance(layer, Settings) else layer for layer in layers if layer))
    try:
        return kind.model_validate(values)
    except ValidationError as error:
        fault = max(error.errors(), key=lambda each: len(each["loc"]))  # of a union, the member that fitted furthest
        # Pydantic puts the name of a union's member among the keys.
        key = ".".join(
            part for part in map(str, fault["loc"]) if not re.fullmatch(r"(constrained-)?float|dict\[.*", part)
        )
        if fault["type"] == "extra_forbidden":
            while isinstance(fault["input"], dict) and fault["input"]:
                inner, fault["input"] = next(iter(fault["input"].items()))
                key += f".{inner}"
            raise unknown("setting", key, setting_names(kind)) from None
        reason = fault["msg"].removeprefix("Value error, ")
        reason = reason[0].lower() + reason[1:].replace("a valid tuple", "a list, in square brackets")
        if isinstance(fault["input"], dict):
            raise EairlError(f"Bad settings{f' in {key}' if key else ''}: {reason}.") from None
        raise EairlError(f"Bad setting {key}={fault['input']!r}: {reason}.") from None


def setting_names(kind: type[BaseModel], prefix: str = "") -> Iterator[str]:
    """Every dotted key that `kind` takes."""
    for name, field in kind.model_fields.items():
        if isinstance(field.annotation, type) and issubclass(field.annotation, BaseModel):
            yield from setting_names(field.annotation, f"{prefix}{name}.")
        else:
            yield prefix + name
