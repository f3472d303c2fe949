"""The environment that a file names. It is untrusted: nothing in it may import a module or open a file."""

import dataclasses
import json
import re
from pathlib import Path
from typing import Any

import gymnasium
import h5py
from gymnasium.envs.registration import EnvSpec

from eairl.demos.hdf5 import member, open_for_text
from eairl.demos.limits import MAX_STEPS, require_within
from eairl.envs import EnvRef
from eairl.settings import resolve

_PLAIN_WORD = re.compile(r"[\w-]*")  # no dot, slash or colon, so no path, address or module:name


def env_to_spec(env: EnvRef) -> str:
    """Gymnasium's JSON for `env`, with no entry point where that would build some other environment."""
    if not is_registered(env):
        return EnvSpec(env.id).to_json()
    spec = env.spec()
    kwargs = {key: value for key, value in (spec.kwargs | env.kwargs).items() if key != "max_episode_steps"}
    named = spec.entry_point if isinstance(spec.entry_point, str) and not env.world.changes() else None
    plain = EnvSpec(spec.id, named, spec.reward_threshold, max_episode_steps=env.horizon(), kwargs=kwargs)
    try:
        return dataclasses.replace(plain, additional_wrappers=spec.additional_wrappers).to_json()
    except TypeError, ValueError:  # it was registered with arguments that JSON cannot hold
        return dataclasses.replace(plain, entry_point=None, kwargs={}).to_json()


def extra_wrappers(text: str) -> list[str]:
    """The names of the wrappers in a spec's JSON that its id is not registered with."""
    stored = json.loads(text)
    spec = gymnasium.registry.get(stored["id"])
    usual = {wrapper.name for wrapper in spec.additional_wrappers} if spec else set()
    return [str(wrapper["name"]) for wrapper in stored.get("additional_wrappers") or () if wrapper["name"] not in usual]


def env_from_spec(text: str) -> EnvRef:
    """The id and the arguments that differ from the registered ones. The entry point is never looked at."""
    stored = json.loads(text)
    kwargs = (stored.get("kwargs") or {}) | {"max_episode_steps": stored.get("max_episode_steps")}
    spec = gymnasium.registry.get(stored["id"])
    usual = {**(spec.kwargs if spec else {}), "max_episode_steps": spec and spec.max_episode_steps}
    changed = {key: value for key, value in kwargs.items() if value is not None and value != usual.get(key)}
    changed.pop("render_mode", None)
    return resolve(EnvRef, {"id": stored["id"], "kwargs": changed})


def unsafe_arguments(env: EnvRef) -> list[str]:
    """The keyword arguments that a file may not choose, such as `xml_file`."""
    limit = env.kwargs.get("max_episode_steps")
    require_within(limit if isinstance(limit, int) else 0, MAX_STEPS, "steps in an episode")
    return [
        key
        for key, value in env.kwargs.items()
        if not _is_plain(value) or (isinstance(value, str) and re.search("file|path|dir|module|render_mode", key))
    ]


def _is_plain(value: Any) -> bool:
    if isinstance(value, dict | list):
        return all(map(_is_plain, value.values() if isinstance(value, dict) else value))
    return not isinstance(value, str) or bool(_PLAIN_WORD.fullmatch(value))


def is_registered(env: EnvRef | None) -> bool:
    return env is not None and env.id in gymnasium.registry


def time_limit(env: EnvRef | None) -> int | None:
    if env is None:
        return None
    return env.horizon() if is_registered(env) else env.kwargs.get("max_episode_steps")


def env_named_in(path: Path) -> EnvRef | None:
    """The id in an HDF5 file's attributes, where robomimic and others put it. Their arguments are left out."""
    if not (path.is_file() and h5py.is_hdf5(path)):
        return None
    with open_for_text(path) as file:
        attributes = dict(file.attrs)
        if isinstance(file.get("data", getlink=True), h5py.HardLink):
            attributes |= h5py.AttributeManager(h5py.HLObject(member(file.id, "data")))
    if isinstance(attributes.get("env_args"), str):
        attributes |= json.loads(attributes["env_args"])
    names = (attributes.get(key) for key in ("env_id", "env_name", "env"))
    return next((EnvRef(id=name) for name in names if isinstance(name, str) and name), None)
