"""`record`: demonstrations from saved policies, or from the user's own experts."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

import eairl
from eairl.demos.data import Demos, Episode
from eairl.envs import EnvRef
from eairl.errors import EairlError
from eairl.settings import Overrides
from eairl.user_modules import import_user_function
from pipeline.artifacts.fingerprints import hash_path, library_versions
from pipeline.artifacts.publishing import publishing
from pipeline.artifacts.runs import POLICY, read_run
from pipeline.commands.environments import choose_env

DEMONSTRATIONS = "demonstrations"  # the kind of output


def record(
    experts: str | Path | Sequence[str | Path],
    out: str | Path,
    episodes: int = 20,
    env: str | EnvRef | None = None,
    settings: Overrides | None = None,
    *,
    seed: int = 0,
    failures: int = 0,
    true_reward: bool = True,
    threads: int | None = None,
    on_episode: Callable[[Episode], None] | None = None,
) -> Demos:
    """`episodes` in all, shared between `experts`: each a run folder, or `module:function`."""
    names = [experts] if isinstance(experts, str | Path) else list(experts)
    runs = {name: read_run(name) for name in names if not _names_a_function(name)}
    envs = [run.description.env for run in runs.values()]
    if env is None and any(other != envs[0] for other in envs):
        raise EairlError("The runs were trained in different environments. Choose one to record in with --env.")
    ref = choose_env(env, envs[0] if envs else None, settings)
    true_reward = true_reward and all(run.description.true_reward for run in runs.values())
    actors = [runs[name].policy() if name in runs else import_user_function(str(name)) for name in names]
    origins = [hash_path(runs[name].folder / POLICY) if name in runs else name for name in names]
    with publishing(out, DEMONSTRATIONS, runs) as folder:
        demos = eairl.record(
            actors,
            ref,
            episodes,
            seed=seed,
            failures=failures,
            threads=threads,
            true_reward=true_reward,
            on_episode=on_episode,
        )
        provenance = demos.provenance | {"experts": origins, "versions": library_versions()}
        if note := _no_better_than_random(demos, ref, threads):
            provenance["notes"] = [*provenance.get("notes", []), note]
        demos = replace(demos, provenance=provenance)
        eairl.save_demos(demos, folder)
    return demos


def _no_better_than_random(demos: Demos, env: EnvRef, threads: int | None) -> str | None:
    mean = demos.return_mean
    if mean is None:
        return None
    glance = eairl.evaluate(None, env, 4, threads=threads)  # enough to clear any real expert
    if glance.return_mean is None or mean > glance.return_mean + 3 * (glance.return_std or 0):
        return None
    random = eairl.evaluate(None, env, threads=threads).return_mean
    if random is None or mean > random:
        return None
    return f"The mean return, {mean:,.2f}, is no better than that of random actions, {random:,.2f}. Check the expert."


def _names_a_function(name: str | Path) -> bool:
    return isinstance(name, str) and ":" in name and not Path(name).exists()
