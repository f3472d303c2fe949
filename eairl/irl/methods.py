"""The methods by name. A method is a discriminator plus settings."""

from dataclasses import dataclass, field
from typing import Literal

from eairl.errors import unknown
from eairl.settings import Overrides


@dataclass(frozen=True)
class Method:
    discriminator: Literal["eairl", "airl", "gail"] | None  # None clones the actions, with no adversary
    reward_sees_actions: bool = True
    settings: Overrides = field(default_factory=dict)

    @property
    def learns_reward(self) -> bool:
        """Otherwise all that can be moved to another world is the policy."""
        return self.discriminator in ("eairl", "airl")


DEFAULT_METHOD = "eairl_plus"

METHODS = {
    "eairl_plus": Method("eairl", settings={"start": "best", "formula.enabled": True}),
    "eairl": Method("eairl"),
    "airl_s": Method("airl", reward_sees_actions=False),
    "airl_sa": Method("airl"),
    "gail": Method("gail"),
    "bc": Method(None),
}


def find_method(name: str) -> Method:
    if name not in METHODS:
        raise unknown("method", name, METHODS)
    return METHODS[name]
