"""Settings of learning from demonstrations."""

from typing import Literal

from pydantic import Field

from eairl.envs import EnvRef
from eairl.envs.budgets import task_settings
from eairl.irl.methods import find_method
from eairl.rl.settings import PRACTICE_STEPS, Hidden, PPOSettings, RLSettings, Steps, rl_settings
from eairl.settings import Overrides, Settings

_RATE = "The size of its gradient steps."


class DiscriminatorSettings(Settings):
    hidden: Hidden = Field(default=(64, 64), description="The discriminator's layer widths.")
    learning_rate: float = Field(default=3e-3, gt=0, description=_RATE)
    updates: int = Field(default=4, ge=1, le=1024, description="How many gradient steps it takes in a round.")
    batch: int = Field(
        default=256,
        ge=1,
        le=65536,
        description="How many demonstration rows a step sees, with as many of the policy's.",
    )
    replay: float = Field(
        default=0.5, ge=0, le=1, description="The share of the policy's rows that is taken from earlier rounds."
    )
    log_policy_weight: float = Field(
        default=0.03, ge=0, description="The weight of log π in the discriminator, and so in the policy's reward."
    )
    gradient_penalty: float = Field(default=0.15, ge=0, description="How strongly the reward network is kept smooth.")
    sparsity: float = Field(default=0.0, ge=0, description="How strongly it is pushed to ignore whole inputs.")


class EmpowermentSettings(Settings):
    hidden: Hidden = Field(default=(32, 32), description="The layer widths of the inverse model and of Φ.")
    learning_rate: float = Field(default=1e-3, gt=0, description="The size of their gradient steps.")
    updates: int = Field(default=2, ge=1, le=1024, description="How many gradient steps they take in a round.")
    batch: int = Field(default=512, ge=1, le=65536, description="How many rows each of those steps sees.")
    refresh: int = Field(default=5, ge=1, description="How many rounds pass between copies of Φ into Φ′.")
    weight: float = Field(default=0.001, ge=0, description="The weight λ_I of the loss l_I in the policy's loss.")
    shaping: Literal["potential", "next_state"] = Field(
        default="potential", description="Whether the policy is paid γΦ′(s′) − Φ(s) or, with `next_state`, γΦ′(s′)."
    )


class RewardSettings(Settings):
    inputs: tuple[str, ...] | None = Field(
        default=None, min_length=1, description="The names or patterns of the columns that the reward may read."
    )
    absorbing: bool = Field(
        default=True, description="Whether the steps after a true end get a learned reward. Otherwise they pay 0."
    )


class FormulaSettings(Settings):
    enabled: bool = Field(
        default=False, description="Whether to save a formula in place of the discriminator's reward."
    )
    steps: Steps = Field(
        default=PRACTICE_STEPS,
        description="How many steps the imitator first practises on the formula for. It goes on while that helps.",
    )
    mend: bool = Field(default=True, description="Whether that practice may add terms and move their weights.")
    learned_terms: bool = Field(default=True, description="Whether it may have a `stray` term beside the simple ones.")
    drop_failures: bool = Field(default=True, description="Whether to leave out demonstrations that seem to fail.")
    check: bool = Field(default=True, description="Whether to end by checking the formula, and mending it if it fails.")


class CloningSettings(Settings):
    learning_rate: float = Field(default=3e-3, gt=0, description="The size of the first gradient steps. It falls to 0.")
    batch: int = Field(default=256, ge=1, le=65536, description="How many rows each gradient step learns from.")


class TrainSettings(Settings):
    steps: Steps = Field(
        default=2_000_000,
        description="How many steps imitation takes, or rows `bc` sees. With `start=best` it stops when it is done.",
    )
    start: Literal["random", "clone", "best"] = Field(
        default="random",
        description="What imitation begins from. `best` tries the clone and random weights, and keeps the better.",
    )
    ppo: PPOSettings = PPOSettings()
    discriminator: DiscriminatorSettings = DiscriminatorSettings()
    empowerment: EmpowermentSettings = EmpowermentSettings()
    reward: RewardSettings = RewardSettings()
    formula: FormulaSettings = FormulaSettings()
    retraining: RLSettings = RLSettings()  # of the policies that challenge and check a formula
    bc: CloningSettings = CloningSettings()


def train_settings(env: EnvRef, method: str, overrides: Overrides | TrainSettings | None = None) -> TrainSettings:
    retraining = {"retraining": rl_settings(env).model_dump()}
    return task_settings(TrainSettings, env.id, "train", retraining, find_method(method).settings, overrides)
