"""Settings of PPO, and of the search that trains experts and transfers."""

from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, create_model
from pydantic.fields import FieldInfo

from eairl.envs import EnvRef
from eairl.envs.budgets import task_settings
from eairl.settings import Overrides, Settings


def _whole(value: Any) -> Any:
    """YAML reads 2e6 as text, and people write step counts that way."""
    try:
        return float(value) if isinstance(value, str) else value
    except ValueError:
        return value


Steps = Annotated[int, BeforeValidator(_whole), Field(ge=1, le=10**12)]
Hidden = Annotated[tuple[Annotated[int, Field(ge=1, le=4096)], ...], Field(max_length=8)]
PRACTICE_STEPS = 300_000  # in which a policy that is nearly right shows where a reward takes it


class PPOSettings(Settings):
    envs: int = Field(default=64, ge=1, le=16384, description="How many episodes are stepped side by side.")
    rollout: int = Field(default=32, ge=2, le=16384, description="How many steps each of them takes in a round.")
    minibatch: int = Field(default=512, ge=1, description="How many rows each gradient step learns from.")
    epochs: int = Field(default=4, ge=1, description="How many times a round's rows are gone over.")
    learning_rate: float = Field(default=2e-3, gt=0, description="The size of the first gradient steps. It falls to 0.")
    gamma: float = Field(default=0.99, ge=0, lt=1, description="The discount. Nearer 1 looks further ahead.")
    gae_lambda: float = Field(
        default=0.9, ge=0, le=1, description="How far advantages rest on rewards seen (1) and not on the critic (0)."
    )
    clip: float = Field(
        default=0.2, gt=0, description="How far an action's probability ratio may move from 1 in a round."
    )
    entropy: float = Field(default=0.0, ge=0, description="The bonus for keeping actions varied. It falls to 0.")
    initial_std: float = Field(default=0.6, gt=0, description="The action noise at the start, where the bounds are ±1.")
    final_std: float = Field(
        default=0.0, ge=0, description="The action noise at the end, to which it falls evenly. With 0, it is learned."
    )
    bound_penalty: float = Field(
        default=0.0, ge=0, description="The cost of asking for actions beyond the bounds, where noise explores nothing."
    )
    policy_change: float = Field(
        default=0.0,
        ge=0,
        description="The learning rate is cut when a round moves the policy by more nats than this. With 0, it is not.",
    )
    optimiser: Literal["adam", "soap"] = Field(
        default="adam", description="How gradients become steps. `soap` costs a little more and needs fewer rounds."
    )
    hidden: Hidden = Field(default=(64, 64), description="The layer widths of the policy and of the critic.")


def _open(field: FieldInfo) -> Any:
    checked: Any = Annotated[field.annotation, *field.metadata, Field()]
    return checked | None, Field(default=None, description=field.description)


# In a search, each candidate has its own value for a setting that is left at None.
FixedPPOSettings: Any = create_model(
    "FixedPPOSettings", __base__=Settings, **{name: _open(field) for name, field in PPOSettings.model_fields.items()}
)


class SearchSettings(Settings):
    restarts: int = Field(default=3, ge=1, le=64, description="How many fresh policies are tried, in varied styles.")
    scouts: int = Field(
        default=2, ge=0, le=64, description="How many more are tried that first explore for the reward's highest peak."
    )
    trial: float = Field(
        default=0.2, gt=0, le=1, description="The share of `steps` that every candidate gets before any is dropped."
    )
    longest_trial: Steps = Field(default=130_000, description="The most steps that this trial takes.")
    fresh: bool = Field(default=False, description="Whether to leave out the old policy and try fresh ones only.")


class RLSettings(Settings):
    """Shared by `expert`, `check` and `transfer`, so that a reference and a transfer get the same effort."""

    steps: Steps = Field(
        default=2_000_000, description="How many environment steps the policy that is kept trains for."
    )
    ppo: FixedPPOSettings = FixedPPOSettings()
    search: SearchSettings = SearchSettings()

    def lasting(self, steps: int) -> Self:
        return self.model_copy(update={"steps": steps})

    @property
    def trial_steps(self) -> int:
        return max(1, min(round(self.search.trial * self.steps), self.search.longest_trial))


def rl_settings(env: EnvRef, overrides: Overrides | RLSettings | None = None) -> RLSettings:
    return task_settings(RLSettings, env.id, "rl", overrides)
