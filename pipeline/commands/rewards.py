"""The reward that a command is given, as a run or as a file, and the demonstrations that go with it."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import eairl
from eairl.demos.data import Demos
from eairl.envs import EnvRef
from eairl.errors import EairlError
from eairl.rewards.formula import Formula
from eairl.rewards.reward import YAML_SUFFIXES, Reward
from eairl.settings import Overrides, Settings, merge
from pipeline.artifacts.runs import Assessment, Run, read_run
from pipeline.commands.environments import split_settings


@dataclass(frozen=True)
class GivenReward:
    path: Path
    run: Run | None  # None for a file
    reward: Reward | None  # None for a run whose method learns none

    @property
    def file(self) -> Path:
        return self.run.reward_file if self.run else self.path

    @property
    def env(self) -> EnvRef | None:
        """As it is stored, and so not to be trusted."""
        if self.run:
            return self.run.description.env
        return self.reward.env if isinstance(self.reward, Formula) else None

    @property
    def assessment(self) -> Assessment | None:
        return self.run.assessment if self.run else None


def read_reward(run_or_file: str | Path) -> GivenReward:
    path = Path(run_or_file)
    if path.suffix.lower() in (*YAML_SUFFIXES, ".safetensors") and not path.is_dir():
        return GivenReward(path, None, Reward.load(path))
    if path.is_file():
        raise EairlError(f"{path} is neither a run folder nor a reward file. A formula's file name ends in .yaml.")
    run = read_run(path)
    if run.description.command == "expert":
        raise EairlError(f"{path} is an expert, and holds no learned reward. Give a run of `eairl train`.")
    return GivenReward(path, run, run.reward() if run.has_reward else None)


def demos_and_env(
    path: str | Path, env: str | EnvRef | None, settings: Overrides | Settings | None, fallback: EnvRef | None = None
) -> tuple[Demos, EnvRef, Any]:
    """The demonstrations at `path`, and `split_settings` for their environment, or `fallback` if they name none."""
    demos = eairl.load_demos(path)
    # module:EnvId alone stands for the stored environment, whose arguments would otherwise be lost unnoticed.
    gives_kwargs = isinstance(settings, Mapping) and "env" in merge(settings)
    wants_stored = env is None or (isinstance(env, str) and ":" in env and not gives_kwargs)
    if wants_stored and "withheld_env" in demos.provenance:
        raise EairlError(demos.provenance["withheld_env"])
    return demos, *split_settings(env, demos.env or fallback, settings)
