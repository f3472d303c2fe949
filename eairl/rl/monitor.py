"""The only reader of the true reward during learning. It feeds curves and progress, and an expert's reward."""

import numpy as np

from eairl.envs import Step


class Monitor:
    saved = ("running", "whole", "latest")

    def __init__(self, count: int) -> None:
        self.latest = np.full(count, np.nan)  # each copy's last whole episode
        self.rewards = np.zeros((0, count))
        self.start_episodes()

    def start_episodes(self) -> None:
        self.running = np.zeros_like(self.latest)
        self.whole = np.arange(len(self.latest)) == 0  # the other copies' first episodes are cut short on purpose

    def watch(self, steps: list[Step]) -> None:
        self.rewards = np.array([step.rewards for step in steps])
        for step in steps:
            self.running += step.rewards
            if step.ended.any():
                np.copyto(self.latest, self.running, where=step.ended & self.whole)
                self.whole |= step.ended
                self.running[step.ended] = 0

    def return_mean(self) -> float | None:
        known = self.latest[np.isfinite(self.latest)]
        return float(known.mean()) if len(known) else None
