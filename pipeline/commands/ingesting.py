"""`ingest`: a dataset from someone else's file."""

from dataclasses import replace
from pathlib import Path

import eairl
from eairl.demos.data import Demos
from eairl.demos.outside.keys import Keys
from eairl.envs import EnvRef
from eairl.errors import EairlError
from eairl.settings import Overrides
from pipeline.artifacts.publishing import publishing
from pipeline.commands.environments import choose_env
from pipeline.commands.recording import DEMONSTRATIONS


def ingest(
    source: str | Path,
    out: str | Path,
    env: str | EnvRef | None = None,
    settings: Overrides | None = None,
    *,
    keys: Keys | None = None,
    episode_length: int | None = None,
    episodes: int | None = None,
) -> Demos:
    """As `eairl.ingest`, written to `out`. `settings` are the environment's `env.*` and `world.*`.

    With `episodes`, only that many are kept, from the start.
    """
    if settings and env is None:
        raise EairlError("--set changes the environment, so name that too, with --env.")
    ref = None if env is None else choose_env(env, None, settings)
    with publishing(out, DEMONSTRATIONS, [source]) as folder:
        demos = eairl.ingest(source, ref, keys, episode_length)
        if episodes is not None and episodes != len(demos.episodes):
            demos = _first(demos, episodes, source)
        eairl.save_demos(demos, folder)
    return demos


def _first(demos: Demos, episodes: int, source: str | Path) -> Demos:
    if not 0 < episodes <= len(demos.episodes):
        raise EairlError(f"Cannot take {episodes} episodes from {source}, which has {len(demos.episodes)}.")
    # The source's totals would describe episodes that are left out.
    totals = ("source_steps", "source_return_mean")
    provenance = {key: value for key, value in demos.provenance.items() if key not in totals}
    return replace(demos, episodes=demos.episodes[:episodes], provenance=provenance)
