"""A run folder: its weights, how it was made, its curve and its metrics. Reading the last three needs no torch."""

import csv
import io
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError

from eairl.envs import EnvRef
from eairl.errors import EairlError
from eairl.files import write_atomically

if TYPE_CHECKING:
    from eairl.rewards.reward import Reward
    from eairl.rl.policy import Policy

RUN_FORMAT = 1
DESCRIPTION, METRICS, CURVE = "run.json", "metrics.json", "curve.csv"
POLICY, REWARD = "policy.safetensors", "reward.safetensors"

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
    true_reward: bool = True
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
    random_return_mean: float | None = None  # of uniformly random actions, from the same starts
    random_return_std: float | None = None
    demos_return_mean: float | None = None  # `train`: of the demonstrations
    unchanged_return_mean: float | None = None  # `transfer`: of the imitation policy moved over, where it fits
    discriminator_accuracy: float | None = None  # these three need no true reward, and are the curve's last
    policy_entropy: float | None = None
    state_distance: float | None = None


@dataclass(frozen=True)
class Run:
    folder: Path
    description: Description
    metrics: RunMetrics

    @property
    def has_reward(self) -> bool:
        return self.description.reward_inputs is not None

    def policy(self) -> "Policy":
        from eairl.rl.policy import Policy

        return Policy.load(self.folder / POLICY)

    def reward(self) -> "Reward":
        from eairl.rewards.reward import Reward

        return Reward.load(self.folder / REWARD)

    def curve(self) -> list[CurveRow]:
        """Every row has every column, with None for a metric that was not known yet."""
        path = self.folder / CURVE
        try:
            with path.open(newline="", encoding="utf-8") as file:
                rows = csv.DictReader(file)
                return [{name: float(cell) if cell else None for name, cell in row.items()} for row in rows]
        except (OSError, ValueError, TypeError, csv.Error) as error:
            raise _damaged(path) from error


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
    policy: "Policy",
    reward: "Reward | None" = None,
) -> None:
    policy.save(folder / POLICY)
    if reward is not None:
        reward.save(folder / REWARD)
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


J = TypeVar("J", bound=_Json)


def _read(path: Path, kind: type[J]) -> J:
    try:
        text = path.read_bytes()
        if _Json.model_validate_json(text).format > RUN_FORMAT:
            raise EairlError(f"{path} was written by a newer eairl. Upgrade to read it.")
        return kind.model_validate_json(text)
    except (OSError, ValidationError) as error:
        raise _damaged(path) from error


def _damaged(path: Path) -> EairlError:
    return EairlError(f"{path} is missing or damaged. Fetch or make the run again.")
