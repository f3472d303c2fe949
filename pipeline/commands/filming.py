"""`render`: videos of saved policies."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from eairl.envs import EnvRef
from eairl.errors import EairlError
from eairl.rendering import Scene, render
from eairl.settings import Overrides
from pipeline.artifacts.runs import read_run
from pipeline.commands.environments import choose_env


def render_runs(
    runs: Sequence[str | Path],
    out: str | Path,
    env: str | EnvRef | None = None,
    settings: Overrides | None = None,
    labels: Sequence[str] = (),
    **options: Any,
) -> int:
    """Each run's policy side by side, in its own environment or all in `env`. `options` are those of `render`."""
    if labels and len(labels) != len(runs):
        raise EairlError(f"Give one label for each run ({len(runs)}), not {len(labels)}.")
    scenes = []
    for run, label in zip(map(read_run, runs), labels or [""] * len(runs), strict=True):
        ref = choose_env(env, run.description.env, settings)
        scenes.append(Scene(run.policy(), ref, label))
    return render(scenes, out, **options)
