"""Converting someone else's demonstrations."""

import itertools
import math
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from eairl.demos.data import Demos, Episode
from eairl.demos.faults import refuse, value_faults
from eairl.demos.fit import RATE_TOLERANCE, require_in_scale, simulator_fault
from eairl.demos.mismatch import SAMPLED_STEPS, UNRELATED, StepComparison
from eairl.demos.one_step import Physics
from eairl.demos.outside import finishing
from eairl.demos.outside.found import End, Found
from eairl.demos.outside.gathering import Inputs
from eairl.demos.outside.hints import Hints
from eairl.demos.outside.keys import Keys, role_named
from eairl.demos.outside.selection import Rules, Selection, in_spans
from eairl.demos.outside.shaping import fitted, guess_action_space, guess_observation_space
from eairl.demos.outside.timing import Rate, require_one_step_a_row, resampled
from eairl.demos.sampling import sample_steps
from eairl.envs import EnvRef, env_ref
from eairl.errors import EairlError

Sources = str | Path | Sequence[str | Path]


def ingest(
    source: Sources,
    env: str | EnvRef | None = None,
    keys: Keys | None = None,
    episode_length: int | None = None,
    *,
    keep: Rules = (),
    drop: Rules = (),
    episodes: int | None = None,
    rate: float | None = None,
    actions: bool = True,
    other_physics: bool = False,
) -> Demos:
    """One dataset from any files and folders of logs, or from other datasets. With `env`, the data must fit it.

    `keys` names the arrays or columns that have unusual names, as in `{"observations": "x,y", "actions": "torque"}`.
    `episode_length` is the time limit that the episodes were recorded with, and `rate` their rows a second.
    `keep` and `drop` select episodes, as in `"0,3-5"` or `"operator=ann"`, and `episodes` takes the first so many.
    Without `actions` only the states are read. With `other_physics` they are not compared with the simulator.
    """
    paths = _paths_of(source)
    if episode_length is not None and episode_length < 1:
        raise EairlError(f"The episode length must be at least 1, not {episode_length}.")
    if rate is not None and not 0 < rate < math.inf:
        raise EairlError(f"The rate must be above 0, not {rate}.")
    physics, selection = None if env is None else Physics(env_ref(env)), Selection(keep, drop)
    named = {role_named(role): names for role, names in (keys or {}).items()} | ({} if actions else {"actions": ""})
    if not actions and any(role_named(role) == "actions" and names for role, names in (keys or {}).items()):
        raise EairlError("--no-actions contradicts --key actions=NAME. Leave out one of them.")
    inputs = Inputs(
        paths, Hints(named, selection.columns, episode_length, physics.info.horizon if physics else None, physics)
    )
    if len(inputs.datasets) == len(inputs.files) and (any(named.values()) or episode_length):
        raise EairlError(f"{paths[0]} is a Minari dataset, which needs no --key or --episode-length. Leave it out.")
    numbers = selection.numbers(inputs.found)
    if episodes is not None and not 0 < episodes <= len(numbers):
        raise EairlError(f"Cannot take {episodes} episodes from {paths[0]}, which has {len(numbers)}.")
    numbers = numbers[:episodes]
    found = [replace(inputs.found[n], rate=Rate(1 / rate)) if rate else inputs.found[n] for n in numbers]
    demos = _as_demos(found, numbers, inputs, physics)
    provenance: dict[str, Any] = (
        _provenance(demos, paths, numbers, inputs)
        | selection.described
        | ({"other_physics": True} if other_physics else {})
    )
    suspects = finishing.ending_on_the_next_start(inputs.found)[numbers]
    demos = replace(demos, episodes=finishing.without_false_finals(demos.episodes, suspects), provenance=provenance)
    if episode_length and (short := sum(len(episode) < episode_length for episode in found)):
        provenance["notes"].append(f"Episodes that end before the length of {episode_length}: {short:,}.")
    return _completed(demos, found, physics)


def _paths_of(source: Sources) -> list[Path]:
    paths = [Path(source)] if isinstance(source, str | Path) else [Path(path) for path in source]
    if not paths:
        raise EairlError("Name at least one file or folder to read.")
    if missing := [path for path in paths if not path.exists()]:
        raise EairlError(f"There is no file or folder at {missing[0]}.")
    return paths


def _as_demos(found: list[Found], numbers: list[int], inputs: Inputs, physics: Physics | None) -> Demos:
    """In the spaces of the environment, or else of a dataset among the inputs, or else those that the data suggests."""
    acting = [episode.actions for episode in found if episode.actions is not None]
    if 0 < len(acting) < len(found):
        without = next(episode.origin for episode in found if episode.actions is None)
        raise EairlError(
            f"{' '.join(filter(None, [without.file, without.part]))} has no actions, and other episodes have. "
            "Name them with --key actions=NAME, leave it out, or give --no-actions to keep only the states of all."
        )
    if physics is None and (others := [env for env in inputs.envs if env != inputs.envs[0]]):
        raise EairlError(
            f"The inputs come from different environments or worlds, {inputs.envs[0].id} and {others[0].id}. "
            "Choose one with --env."
        )
    env = physics.env if physics else next(iter(inputs.envs), None)
    if like := physics.info if physics else next(iter(inputs.datasets), None):
        both = like.observation_space, like.action_space
    else:
        both = guess_observation_space(found[0].observations), guess_action_space(acting)
    demos = Demos([], *both, env, actions_known=bool(acting))
    for number, one in zip(numbers, found, strict=True):
        subject = f"episode {number} ({one.origin.file})" if demos.episodes else "these demonstrations"
        against = physics.env.id if physics else f"episode {numbers[0]}"
        observations, actions = fitted(one.observations, one.actions, *both, subject, against)
        episode = Episode(observations, actions, one.rewards, one.end >= End.LIKELY, one.seed, one.final_missing)
        refuse(next(value_faults(number, episode, demos, where=one.where), None))
        demos.episodes.append(episode)
    return demos


def _provenance(demos: Demos, paths: list[Path], numbers: list[int], inputs: Inputs) -> dict[str, Any]:
    totals = {"source_steps": demos.steps, "source_return_mean": demos.return_mean}
    notes = [
        *dict.fromkeys(note for dataset in inputs.datasets for note in dataset.provenance.get("notes", [])),
        *inputs.notes,
    ]
    firsts = {episode.origin.file: number for number, episode in reversed(list(enumerate(inputs.found)))}
    sources, taken = [], 0
    for file, group in itertools.groupby(numbers, lambda number: inputs.found[number].origin.file):
        own = [number - firsts[file] for number in group]
        sources.append(
            {"file": file, "episodes": in_spans(range(taken, taken + len(own))), "source_episodes": in_spans(own)}
        )
        taken += len(own)
    if len(inputs.datasets) == len(inputs.files) == 1:
        (dataset,) = inputs.datasets
        kept = dataset.provenance | {"notes": notes}
        if demos.env != dataset.env:
            kept.pop("withheld_env", None)
            if dataset.env and kept.get("source") == "record":
                kept["source"] = "ingest"  # its seeds replay in its own environment only
        return totals | kept if len(numbers) == len(inputs.found) else kept | totals | {"sources": sources}
    origin = inputs.found[numbers[0]].origin
    described = {"source": "ingest", "file": ", ".join(map(inputs.name, paths)), "sha256": inputs.sha256()}
    for dataset in inputs.datasets:  # what makes a dataset unfit, or excuses it, holds for any that contains it
        described |= {
            key: dataset.provenance[key] for key in ("wrappers", "other_physics") if key in dataset.provenance
        }
    return described | {"layout": origin.layout, "keys": origin.roles, "sources": sources} | totals | {"notes": notes}


def _completed(demos: Demos, found: list[Found], physics: Physics | None) -> Demos:
    """At the environment's rate, with every last step whole, and checked against the simulator."""
    provenance = demos.provenance
    comparable = None if provenance.get("other_physics") else physics
    if physics:
        require_in_scale(demos, physics.info)
    episodes = []
    provenance.pop("step_seconds", None)
    for _, group in itertools.groupby(zip(demos.episodes, found, strict=True), lambda pair: pair[1].rate):
        some, origins = map(list, zip(*group, strict=True))
        steps = sample_steps(some, SAMPLED_STEPS) if comparable else None
        if comparable and steps and StepComparison(steps, comparable, demos.actions_known).reproduced:
            require_one_step_a_row(origins[0].rate, comparable)
            finishing.require_no_joins(some, origins, comparable)
        elif rate := origins[0].rate:
            some = _at_one_rate(some, rate, demos, physics)
        episodes += some
    demos = replace(demos, episodes=episodes)
    if physics and (fault := simulator_fault(demos, physics)):
        if UNRELATED not in fault:
            raise EairlError(fault)
        provenance["notes"].append(f"Training will refuse this dataset: {UNRELATED}.")  # made-up data may be converted
    demos = replace(
        demos, episodes=finishing.finished(demos, [one.end for one in found], comparable, provenance["notes"])
    )
    if not demos.actions_known:
        provenance["notes"].append("There are no actions. The dataset holds placeholders, and marks them as unknown.")
    provenance["notes"] = list(dict.fromkeys(provenance["notes"]))
    return demos


def _at_one_rate(episodes: list[Episode], rate: Rate, demos: Demos, physics: Physics | None) -> list[Episode]:
    """The environment's, if it states one. Otherwise the rate is stored, for `train` to check."""
    wanted = (physics and physics.step_seconds) or demos.provenance.setdefault(
        "step_seconds", float(np.format_float_positional(rate.seconds, 6, fractional=False))
    )
    if math.isclose(rate.seconds, wanted, rel_tol=RATE_TOLERANCE):
        return episodes
    if physics and physics.step_seconds:
        demos.provenance["notes"].append(
            f"Resampled from {1 / rate.seconds:.4g} Hz to {1 / wanted:.4g} Hz, with each step's rewards added up."
        )
        return resampled(episodes, rate, physics, demos.actions_known)
    if rate.steady:
        raise EairlError(
            f"The inputs have different rates, {1 / wanted:.4g} Hz and {1 / rate.seconds:.4g} Hz. "
            "Name an environment with a step to resample to, with --env."
        )
    return episodes
