"""Settings of PPO, and of the search that trains experts and transfers."""

from typing import Annotated, Any

from pydantic import BeforeValidator, Field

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


class PPOSettings(Settings):
    envs: int = Field(default=64, ge=1, le=16384, description="Episodes stepped side by side")
    rollout: int = Field(default=32, ge=2, le=16384, description="Steps of each in a round")
    minibatch: int = Field(default=512, ge=1, description="Rows in a gradient step")
    epochs: int = Field(default=4, ge=1, description="Passes over a round's rows")
    learning_rate: float = Field(default=2e-3, gt=0, description="Adam's, decaying linearly to 0")
    gamma: float = Field(default=0.99, ge=0, lt=1, description="Discount")
    gae_lambda: float = Field(default=0.9, ge=0, le=1, description="λ of generalised advantage estimation")
    clip: float = Field(default=0.2, gt=0, description="How far a probability ratio may move from 1")
    entropy: float = Field(default=0.0, ge=0, description="Entropy bonus beside standardised advantages, decaying to 0")
    initial_std: float = Field(default=0.6, gt=0, description="Starting action noise, where the bounds are ±1")
    hidden: Hidden = Field(default=(64, 64), description="Layer widths of the policy and the critic")


class SearchSettings(Settings):
    restarts: int = Field(
        default=1, ge=1, le=64, description="Fresh policies tried; the best by the reward in use goes on"
    )
    scouts: int = Field(
        default=0, ge=0, le=64, description="Further ones, which first explore for the reward's highest peak"
    )
    trial: float = Field(default=0.25, gt=0, le=1, description="The share of `steps` that each is tried for")


class RLSettings(Settings):
    """Shared by `expert` and `transfer`, so that a reference and a transfer get the same effort."""

    steps: Steps = Field(default=2_000_000, description="Environment steps of the policy that is kept")
    ppo: PPOSettings = PPOSettings()
    search: SearchSettings = SearchSettings()


def rl_settings(env: EnvRef, overrides: Overrides | RLSettings | None = None) -> RLSettings:
    return task_settings(RLSettings, env.id, "rl", overrides)
