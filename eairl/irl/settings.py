"""Settings of learning from demonstrations."""

from typing import Literal

from pydantic import Field

from eairl.envs import EnvRef
from eairl.envs.budgets import task_settings
from eairl.irl.methods import find_method
from eairl.rl.settings import Hidden, PPOSettings, Steps
from eairl.settings import Overrides, Settings


class DiscriminatorSettings(Settings):
    hidden: Hidden = Field(default=(64, 64), description="Layer widths")
    learning_rate: float = Field(default=3e-3, gt=0, description="Adam's")
    updates: int = Field(default=4, ge=1, le=1024, description="Gradient steps a round")
    batch: int = Field(default=256, ge=1, le=65536, description="Expert rows in a step, and as many of the policy's")
    replay: float = Field(
        default=0.5, ge=0, le=1, description="The share of the policy's rows taken from earlier rounds"
    )
    log_policy_weight: float = Field(
        default=0.03, ge=0, description="The weight of log π, in D and so in the policy's reward"
    )
    gradient_penalty: float = Field(default=0.15, ge=0, description="The weight of the reward's squared input gradient")
    sparsity: float = Field(default=0.0, ge=0, description="The weight of the sum of its inputs' RMS gradients")


class EmpowermentSettings(Settings):
    hidden: Hidden = Field(default=(32, 32), description="Layer widths of the inverse model and of Φ")
    learning_rate: float = Field(default=1e-3, gt=0, description="Adam's")
    updates: int = Field(default=2, ge=1, le=1024, description="Gradient steps a round")
    batch: int = Field(default=512, ge=1, le=65536, description="Rows in a step")
    refresh: int = Field(default=5, ge=1, description="Rounds between copies of Φ into Φ′")
    weight: float = Field(default=0.001, ge=0, description="λ_I, the weight of l_I in the policy's loss")
    shaping: Literal["potential", "next_state"] = Field(
        default="potential", description="Pay γΦ′(s′) − Φ(s), or γΦ′(s′)"
    )


class RewardSettings(Settings):
    inputs: tuple[str, ...] | None = Field(
        default=None, min_length=1, description="Names or patterns of the columns it sees"
    )
    absorbing: bool = Field(
        default=True, description="Learn a reward for the steps after a true end; otherwise they pay 0"
    )


class PortableSettings(Settings):
    enabled: bool = Field(
        default=False, description="Save a sparse reward fitted to the run's history, not the discriminator's"
    )
    sparsity: float = Field(
        default=0.06, ge=0, description="The penalty on each input used, times the log of their number"
    )
    progress_share: float = Field(
        default=0.5, ge=0, le=1, description="The share of pairs that rank a later round over an earlier"
    )
    wandering_share: float = Field(
        default=0.2, ge=0, le=1, description="The share of pairs whose worse half is aimless wandering"
    )
    opening_share: float = Field(
        default=0.2, ge=0, le=1, description="The share that rank the expert over its own first steps"
    )
    least_share: float = Field(
        default=0.1, ge=0, le=1, description="An input is dropped below this share of the leading one, times that log"
    )
    bending: float = Field(default=0.5, ge=0, description="The penalty on a slope that varies, relative to `sparsity`")
    effort: float = Field(
        default=0.08, ge=0, description="The cost of full effort, as a share of the expert's lead over wandering"
    )
    own_frame: bool = Field(
        default=True, description="Also offer a free body's velocity along and across its own heading"
    )
    charge_for_directness: bool = Field(
        default=True, description="Charge more for inputs that the action sets directly"
    )
    hidden: Hidden = Field(default=(32, 32), description="Layer widths")
    updates: int = Field(default=600, ge=1, description="Gradient steps")


class CloningSettings(Settings):
    learning_rate: float = Field(default=3e-3, gt=0, description="Adam's, decaying linearly to 0")
    batch: int = Field(default=256, ge=1, le=65536, description="Rows in a step")


class TrainSettings(Settings):
    steps: Steps = Field(default=2_000_000, description="Environment steps; for `bc`, demonstration rows seen")
    ppo: PPOSettings = PPOSettings()
    discriminator: DiscriminatorSettings = DiscriminatorSettings()
    empowerment: EmpowermentSettings = EmpowermentSettings()
    reward: RewardSettings = RewardSettings()
    portable: PortableSettings = PortableSettings()
    bc: CloningSettings = CloningSettings()


def train_settings(env: EnvRef, method: str, overrides: Overrides | TrainSettings | None = None) -> TrainSettings:
    return task_settings(TrainSettings, env.id, "train", find_method(method).settings, overrides)
