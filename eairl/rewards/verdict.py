"""What a check found, as plain data."""

from typing import Literal

from eairl.settings import Settings


class Finding(Settings):
    trait: str  # it follows "the demonstrations"
    kept: float  # 0 is as aimless behaviour has it, and 1 as the demonstrations do
    came_back: bool


class Verdict(Settings):
    verdict: Literal["pass", "fail", "unclear"]
    reason: str
    findings: tuple[Finding, ...]  # the least kept first
    earned: float | None  # by the reward itself: 0 is what aimless behaviour earns, and 1 what the demonstrations do
    env_steps: int

    def __str__(self) -> str:
        return f"{self.verdict}: {self.reason}"
