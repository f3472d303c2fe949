"""Converting someone else's demonstrations."""

import hashlib
from collections.abc import Iterable
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from gymnasium import spaces

from eairl.demos import limits
from eairl.demos.data import Demos, Episode
from eairl.demos.faults import refuse, require_sound, value_faults
from eairl.demos.fit import require_usable
from eairl.demos.joins import ends_on_next_start, env_starts
from eairl.demos.nested import columns, parts, row_count, take
from eairl.demos.outside.boundaries import is_set
from eairl.demos.outside.containers import files_of, open_arrays
from eairl.demos.outside.keys import Keys
from eairl.demos.outside.layouts import SourceEpisode, Splitter
from eairl.demos.outside.shaping import guess_action_space, guess_observation_space, shaped, typed
from eairl.demos.outside.source import read_source
from eairl.demos.reading import is_demos, load_demos
from eairl.demos.stored_env import env_named_in, time_limit
from eairl.demos.timeouts import time_limits, timeouts_note
from eairl.envs import EnvInfo, EnvRef, Layout, describe_env, env_ref
from eairl.errors import EairlError


def ingest(
    source: str | Path, env: str | EnvRef | None = None, keys: Keys | None = None, episode_length: int | None = None
) -> Demos:
    """Read a Minari dataset, an HDF5, .npz, .pt or .csv file, or a folder of .csv or .npy files.

    `keys` names the arrays or columns that have unusual names, as in `{"observations": "x,y", "actions": "torque"}`.
    `episode_length` is the time limit that the episodes were recorded with. With `env`, the data must fit it.
    """
    source = Path(source)
    if not source.exists():
        raise EairlError(f"There is no file or folder at {source}.")
    if episode_length is not None and episode_length < 1:
        raise EairlError(f"The episode length must be at least 1, not {episode_length}.")
    ref = None if env is None else env_ref(env)
    info = None if ref is None else describe_env(ref)
    if is_demos(source):
        if keys or episode_length:
            raise EairlError(f"{source} is a Minari dataset, which needs no --key or --episode-length. Leave it out.")
        demos = _from_dataset(source, ref, info)
    else:
        with limits.reading(source):
            demos = _from_arrays(source, ref, info, keys or {}, episode_length)
    if ref and info:
        require_usable(demos, info, ref.id)
    else:
        require_sound(demos)
    return demos


def _from_dataset(source: Path, ref: EnvRef | None, info: EnvInfo | None) -> Demos:
    demos = load_demos(source)
    if ref is not None and info is not None:
        require_sound(demos)
        named = [SourceEpisode(_named(e.observations), {"": e.actions}, e.rewards, False) for e in demos.episodes]
        fitted = _fitted(named, info.observation_space, info.action_space, ref)
        episodes = [
            replace(episode, observations=observations, actions=actions)
            for episode, (observations, actions) in zip(demos.episodes, fitted, strict=True)
        ]
        provenance = {key: value for key, value in demos.provenance.items() if key != "withheld_env"}
        if demos.env not in (None, ref) and provenance.get("source") == "record":
            provenance["source"] = "ingest"  # its seeds replay in its own environment only
        demos = Demos(episodes, info.observation_space, info.action_space, ref, provenance)
    totals = {"source_steps": demos.steps, "source_return_mean": demos.return_mean}
    notes = list(demos.provenance.get("notes", []))
    episodes = demos.episodes
    if "source_steps" not in demos.provenance:
        episodes = _with_successors(episodes, notes)
    return replace(demos, episodes=episodes, provenance=totals | demos.provenance | {"notes": notes})


def _named(observations: Any, name: str = "obs") -> dict[str, np.ndarray]:
    inner = parts(observations)
    if inner is None:
        return {name: observations}
    return {path: array for key, part in inner.items() for path, array in _named(part, f"{name}/{key}").items()}


def _from_arrays(path: Path, ref: EnvRef | None, info: EnvInfo | None, keys: Keys, episode_length: int | None) -> Demos:
    files = files_of(path)
    known = {"observations": info.layout.observation_names, "actions": info.layout.action_names} if info else {}
    with ExitStack() as stack:
        source = read_source(open_arrays(path, stack), keys, known, sum(file.stat().st_size for file in files))
    env = ref or env_named_in(path)
    splitter = Splitter(source, episode_length, time_limit(env), lambda: env_starts(ref) if ref else None)
    layout, found = splitter.episodes()
    if info:
        observation_space, action_space = info.observation_space, info.action_space
    else:
        observation_space = guess_observation_space(found[0].observations)
        action_space = guess_action_space([episode.actions for episode in found])
    lengths = [len(episode) for episode in found]
    timeouts = {episode_length} if episode_length else time_limits(lengths, time_limit(env))
    if "timeouts" in source.roles and any(is_set(group["timeouts"]).any() for group in source.groups):
        timeouts = set()  # a file that marks its time-outs can be taken at its word
    episodes = [
        Episode(
            observations,
            actions,
            np.full(len(episode), np.nan) if episode.rewards is None else episode.rewards,
            episode.terminal and len(episode) not in timeouts,
        )
        for episode, (observations, actions) in zip(
            found, _fitted(found, observation_space, action_space, ref), strict=True
        )
    ]
    notes = []
    if count := sum(episode.terminal and len(episode) in timeouts for episode in found):
        notes.append(timeouts_note(count))
    if episode_length and (count := sum(length < episode_length for length in lengths)):
        notes.append(f"Episodes that end before the length of {episode_length}: {count:,}.")
    as_found = Demos(episodes, observation_space, action_space, env)
    for index, episode in enumerate(episodes):  # before any step is dropped, so that it is named as the file has it
        refuse(next(value_faults(index, episode, as_found), None))
    provenance = {
        "source": "ingest",
        "file": path.resolve().name,
        "sha256": _sha256(files),
        "layout": layout,
        "keys": source.roles,
        "source_steps": as_found.steps,
        "source_return_mean": as_found.return_mean,
        "notes": notes,
    }
    return replace(as_found, episodes=_with_successors(episodes, notes), provenance=provenance)


def _fitted(
    found: list[SourceEpisode], observation_space: spaces.Space, action_space: spaces.Space, ref: EnvRef | None
) -> Iterable[tuple[Any, np.ndarray]]:
    """Each episode's observations and actions in the shapes and types of the spaces."""
    for index, episode in enumerate(found):
        observations, actions = shaped(episode.observations, observation_space), shaped(episode.actions, action_space)
        if observations is None or actions is None:
            observed = observation_space if observations is not None else guess_observation_space(episode.observations)
            acted = action_space if actions is not None else guess_action_space([episode.actions])
            subject, against = f"episode {index}" if index else "these demonstrations", ref.id if ref else "episode 0"
            Layout.of(observed, acted).require_fit(Layout.of(observation_space, action_space), subject, against)
            raise EairlError(f"Episode {index} does not fit {observation_space} and {action_space}. Check --key.")
        yield typed(observations, observation_space), typed(actions, action_space)


def _with_successors(episodes: list[Episode], notes: list[str]) -> list[Episode]:
    """Drop each last step whose successor is missing, or is the next episode's start."""
    kept, missing, overwritten = [], 0, 0
    for episode, following in zip(episodes, [*episodes[1:], None], strict=True):
        steps = len(episode)
        if row_count(episode.observations) == steps:
            missing, steps = missing + 1, steps - 1
        elif following and ends_on_next_start(
            columns(take(episode.observations, slice(-2, None))), columns(take(following.observations, [0]))[0]
        ):
            overwritten, steps = overwritten + 1, steps - 1
        if steps == len(episode):
            kept.append(episode)
        elif steps > 0:
            observations = take(episode.observations, slice(steps + 1))
            kept.append(Episode(observations, episode.actions[:steps], episode.rewards[:steps], terminated=False))
    for count, why in (
        (missing, "with no final observation"),
        (overwritten, "that end on the next one's start"),
    ):
        if count:
            notes.append(f"Episodes {why}: {count:,}. Each lost its last step, and counts as truncated.")
    if len(kept) < len(episodes):
        notes.append(f"Episodes of a single step, which were dropped whole: {len(episodes) - len(kept):,}.")
    return kept


def _sha256(files: list[Path]) -> str:
    """Of the file, or of a folder's files one after another."""
    digest = hashlib.sha256()
    for path in files:
        with path.open("rb") as stream:
            hashlib.file_digest(stream, lambda: digest)
    return digest.hexdigest()
