"""`ingest`: a dataset from someone else's files."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import eairl
from eairl.demos.data import Demos
from eairl.envs import EnvRef
from eairl.errors import EairlError
from eairl.settings import Overrides
from pipeline.artifacts.publishing import publishing
from pipeline.commands.environments import choose_env
from pipeline.commands.recording import DEMONSTRATIONS


def ingest(
    source: str | Path | Sequence[str | Path],
    out: str | Path,
    env: str | EnvRef | None = None,
    settings: Overrides | None = None,
    **options: Any,
) -> Demos:
    """As `eairl.ingest` with its `options`, written to `out`. `settings` are `env.*` and `world.*`."""
    if settings and env is None:
        raise EairlError("--set changes the environment, so name that too, with --env.")
    ref = None if env is None else choose_env(env, None, settings)
    with publishing(out, DEMONSTRATIONS, [source] if isinstance(source, str | Path) else source) as folder:
        demos = eairl.ingest(source, ref, **options)
        eairl.save_demos(demos, folder)
    return demos
