"""A run folder: its policy and reward, how it was made, and what was measured. Only networks need torch to read."""

import csv
import io
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from pydantic import BaseModel, ConfigDict, ValidationError

from eairl.envs import EnvRef
from eairl.errors import EairlError
from eairl.files import write_atomically
from eairl.rewards.formula import Formula
from eairl.rewards.reward import FORMULA_FILE, NETWORK_FILE, Reward
from eairl.rewards.verdict import Verdict
from pipeline.artifacts.fingerprints import hash_path

if TYPE_CHECKING:
    from eairl.rl.policy import Policy

RUN_FORMAT = 2  # 1 had no formulas and no assessment
DESCRIPTION, METRICS, CURVE = "run.json", "metrics.json", "curve.csv"
POLICY, ASSESSMENT = "policy.safetensors", "assessment.json"

CurveRow = dict[str, float | None]


class _Json(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False, defer_build=True)

    format: int = RUN_FORMAT


class Description(_Json):
    """All that decides a run's weights. It holds no path, date or thread count."""

    command: Literal["expert", "train", "transfer"]
    env: EnvRef
    method: str | None = None  # of the `train` that learned the reward
    seed: int
    settings: dict[str, Any]  # resolved; empty where a policy was moved over unchanged
    true_reward: bool = True  # False where the user said that the environment's own reward means nothing
    actions_known: bool = True
    inputs: dict[str, str] = {}  # SHA-256 of each file learned from
    versions: dict[str, str] = {}
    reward_inputs: list[tuple[str, float]] | None = None  # the reward's inputs and their shares, largest first


class RunMetrics(_Json):
    """Returns are true returns, and None where there is no true reward."""

    return_mean: float | None
    return_std: float | None
    episodes: int
    env_steps: int
    length_mean: float
    success: float | None = None  # the mean of the user's own measure
    random_return_mean: float | None = None  # of uniformly random actions, from the same starts
    random_return_std: float | None = None
    demos_return_mean: float | None = None  # `train`: of the demonstrations
    unchanged_return_mean: float | None = None  # of the old policy moved over, where there is one that fits
    unchanged_success: float | None = None
    demonstrator_return_mean: float | None = None  # a study's reference: of the best demonstrator, in the target
    discriminator_accuracy: float | None = None  # these three need no true reward, and are the curve's last
    policy_entropy: float | None = None
    state_distance: float | None = None


class Assessment(_Json):
    """What is known about a run's reward. It holds only for the file that it was written beside."""

    reward_file: Literal["reward.yaml", "reward.safetensors"] | None = None
    reward_hash: str = ""
    env: EnvRef | None = None  # where the reward was learned and checked
    columns: tuple[str, ...] = ()  # of the observations there
    verdict: Verdict | None = None
    # What each term pays a step: to the `demonstrations`, `aimless` behaviour, the `old` policy and the `new` one.
    terms: dict[str, dict[str, float]] = {}
    yardstick: dict[str, Any] | None = None  # a `Yardstick`, whose class needs torch


@dataclass(frozen=True)
class Run:
    folder: Path
    description: Description
    metrics: RunMetrics

    @property
    def has_reward(self) -> bool:
        return self.description.reward_inputs is not None or (self.folder / FORMULA_FILE).exists()

    @property
    def reward_file(self) -> Path:
        """A formula comes first, so that one that the user has put there is never passed over."""
        if (self.folder / FORMULA_FILE).exists():
            return self.folder / FORMULA_FILE
        return self.folder / ((self._stored and self._stored.reward_file) or NETWORK_FILE)

    @cached_property
    def reward_edited(self) -> bool:
        if self._stored is None:
            return (self.folder / FORMULA_FILE).exists()
        return not self.reward_file.is_file() or hash_path(self.reward_file) != self._stored.reward_hash

    @property
    def assessment(self) -> Assessment | None:
        """None for a run of format 1, one without a reward, and one whose reward has been edited."""
        return None if self.reward_edited else self._stored

    @cached_property
    def _stored(self) -> Assessment | None:
        expected = self.description.format > 1 and self.description.reward_inputs is not None
        return _read(self.folder / ASSESSMENT, Assessment) if expected else None

    def policy(self) -> Policy:
        from eairl.rl.policy import Policy

        return Policy.load(self.folder / POLICY)

    def reward(self) -> Reward:
        return Reward.load(self.reward_file)

    def formula(self) -> Formula | None:
        from eairl.rewards.formula_file import read_formula

        return read_formula(self.reward_file) if self.reward_file.name == FORMULA_FILE else None

    def curve(self) -> list[CurveRow]:
        """Every row has every column, with None for a metric that was not known yet."""
        path = self.folder / CURVE
        try:
            with path.open(newline="", encoding="utf-8") as file:
                rows = csv.DictReader(file)
                return [{name: float(cell) if cell else None for name, cell in row.items()} for row in rows]
        except (OSError, ValueError, TypeError, csv.Error) as error:
            raise damaged(path) from error


def is_run(path: str | Path) -> bool:
    return (Path(path) / DESCRIPTION).is_file()


def read_run(folder: str | Path) -> Run:
    folder = Path(folder)
    if not is_run(folder):
        cause = f"{folder} is not a run folder" if folder.exists() else f"There is no run at {folder}"
        raise EairlError(f"{cause}. Give the --out folder of a finished `eairl expert`, `train` or `transfer`.")
    return Run(folder, _read(folder / DESCRIPTION, Description), _read(folder / METRICS, RunMetrics))


def write_run(
    folder: Path,
    description: Description,
    metrics: RunMetrics,
    curve: Sequence[Mapping[str, float | None]],
    policy: Policy,
    reward: Reward | None = None,
    assessment: Assessment | None = None,
) -> None:
    policy.save(folder / POLICY)
    if reward is not None:
        file = folder / (FORMULA_FILE if isinstance(reward, Formula) else NETWORK_FILE)
        reward.save(file)
        about = {"reward_file": file.name, "reward_hash": hash_path(file)}
        write_json(folder / ASSESSMENT, (assessment or Assessment()).model_dump(mode="json") | about)
        description = description.model_copy(update={"reward_inputs": reward.ranked_inputs()})
    write_curve(folder / CURVE, curve)
    write_json(folder / METRICS, metrics.model_dump())
    write_json(folder / DESCRIPTION, description.model_dump(mode="json"))


def write_curve(path: Path, curve: Sequence[Mapping[str, float | None]]) -> None:
    columns = dict.fromkeys(["steps", "return_mean", *(name for row in curve for name in row)])
    text = io.StringIO()
    writer = csv.DictWriter(text, columns, lineterminator="\n")
    writer.writeheader()
    for row in curve:
        writer.writerow({name: f"{value:.6g}" if isinstance(value, float) else value for name, value in row.items()})
    write_atomically(path, text.getvalue().encode())


def write_json(path: Path, content: Mapping[str, Any]) -> None:
    write_atomically(path, (json.dumps(content, indent=2, allow_nan=False) + "\n").encode())


def _read[J: _Json](path: Path, kind: type[J]) -> J:
    try:
        text = path.read_bytes()
        if _Json.model_validate_json(text).format > RUN_FORMAT:
            raise EairlError(f"{path} was written by a newer eairl. Upgrade to read it.")
        return kind.model_validate_json(text)
    except (OSError, ValidationError) as error:
        raise damaged(path) from error


def damaged(path: Path) -> EairlError:
    return EairlError(f"{path} is missing or damaged. Fetch or make the run again.")
