"""A dataset's metadata: Minari's keys, and ours as JSON under `eairl`."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from gymnasium import spaces

from eairl.demos.data import Demos
from eairl.demos.nested import leaves
from eairl.demos.space_json import space_from_json, space_to_json
from eairl.demos.stored_env import env_from_spec, env_to_spec, extra_wrappers, is_registered, unsafe_arguments
from eairl.envs import EnvRef, describe_env
from eairl.errors import EairlError
from eairl.settings import resolve

FORMAT = 2
_MINARI_VERSION = "0.5.0"  # the oldest with this layout, so that the most versions accept it
_ALTERS_STEPS = re.compile("^(?!ClipAction|FlattenObs|DtypeObs).*(Action|Obs|Frame|Skip)")  # by a wrapper's name
_MINARI_PROVENANCE = ("dataset_id", "algorithm_name", "author", "description", "code_permalink")


def metadata_of(demos: Demos) -> dict[str, Any]:
    size = sum(array.nbytes for e in demos.episodes for array in (*leaves(e.observations), e.actions, e.rewards))
    ours = {
        "format": 1 if demos.actions_known else FORMAT,  # a reader of format 1 would learn from the placeholders
        "env": demos.env and demos.env.model_dump(mode="json", exclude_defaults=True),
        "has_rewards": demos.return_mean is not None,
        "has_actions": demos.actions_known,
        "provenance": demos.provenance,
    }
    name = re.sub(r"[^\w-]", "-", demos.env.id.rpartition("/")[2]) if demos.env else "unnamed"
    return {
        "dataset_id": f"eairl/{name}/demos-v0",
        "total_episodes": len(demos.episodes),
        "total_steps": demos.steps,
        "data_format": "hdf5",
        "jpeg_encoding": False,
        "minari_version": _MINARI_VERSION,
        "dataset_size": round(size / 1e6, 1),
        "observation_space": json.dumps(space_to_json(demos.observation_space)),
        "action_space": json.dumps(space_to_json(demos.action_space)),
        **({"env_spec": env_to_spec(demos.env)} if demos.env else {}),
        "eairl": json.dumps(ours),
    }


@dataclass(frozen=True)
class Header:
    """What a dataset says of itself."""

    observation_space: spaces.Space
    action_space: spaces.Space
    env: EnvRef | None
    provenance: dict[str, Any]
    total_episodes: int | None
    total_steps: int | None
    actions_known: bool


def read_header(metadata: Mapping[str, Any]) -> Header:
    ours = json.loads(metadata.get("eairl", "{}"), parse_constant=lambda _: None)
    if ours.get("format", 0) > FORMAT:
        raise EairlError("These demonstrations were written by a newer eairl. Upgrade to read them.")
    if ours:
        env, provenance = ours["env"] and resolve(EnvRef, ours["env"]), dict(ours["provenance"])
    else:
        env = env_from_spec(metadata["env_spec"]) if metadata.get("env_spec") else None
        provenance = {"source": "minari"} | {key: str(metadata[key]) for key in _MINARI_PROVENANCE if key in metadata}
    notes = [str(note) for note in provenance.pop("notes", [])]
    if env and not ours and (wrappers := extra_wrappers(metadata["env_spec"])):
        notes.append(f"It was recorded through wrappers, which are not applied: {', '.join(wrappers)}.")
        if altering := [name for name in wrappers if _ALTERS_STEPS.search(name)]:
            provenance["wrappers"] = altering
    if env and (unsafe := unsafe_arguments(env)):
        provenance["withheld_env"] = (
            f"The file names {env.id!r} with {', '.join(f'{key}={env.kwargs[key]!r}' for key in unsafe)!r}, which a "
            "file may not choose. If you trust it, name both yourself, with --env and --set env.KEY=VALUE."
        )
        env = None
    if notes:
        provenance["notes"] = notes
    totals = (int(metadata[key]) if key in metadata else None for key in ("total_episodes", "total_steps"))
    known = bool(ours.get("has_actions", True))
    return Header(*_spaces(metadata, env), env, provenance, next(totals), next(totals), known)


def _spaces(metadata: Mapping[str, Any], env: EnvRef | None) -> tuple[spaces.Space, spaces.Space]:
    if "observation_space" in metadata and "action_space" in metadata:
        observations, actions = (json.loads(metadata[key]) for key in ("observation_space", "action_space"))
        return space_from_json(observations), space_from_json(actions)
    if env is None or not is_registered(env):
        raise EairlError(
            "The dataset gives neither its spaces nor an environment that is registered here. "
            "Copy its main_data.hdf5 out of the folder, and convert that with `eairl ingest`."
        )
    info = describe_env(env)
    return info.observation_space, info.action_space
