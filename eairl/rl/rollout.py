"""Collecting a round of experience. It holds no reward: a reward source supplies that."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from eairl.envs import BatchEnv
from eairl.rl.monitor import Monitor
from eairl.rl.networks import as_tensor
from eairl.rl.policy import Policy
from eairl.rl.trajectories import StepRows


class Transitions(NamedTuple):
    observations: Tensor  # (rows, observation_size), raw
    actions: Tensor  # (rows, action_size), unit actions as applied
    next_observations: Tensor  # the true successor, never another episode's first observation
    terminated: Tensor  # (rows,), 1 at a true end and 0 elsewhere, a time limit included

    @property
    def rows(self) -> int:
        return len(self.observations)

    def take(self, rows: np.ndarray) -> Transitions:
        index = torch.from_numpy(rows)
        return Transitions(*(column.index_select(0, index) for column in self))

    def sample(self, count: int, rng: np.random.Generator) -> Transitions:
        return self.take(rng.integers(self.rows, size=count))

    def then(self, other: Transitions) -> Transitions:
        return Transitions(*(torch.cat(pair) for pair in zip(self, other, strict=True)))


@dataclass(frozen=True)
class Rollout:
    """Row t * count + i is step t of copy i."""

    transitions: Transitions
    outputs: Tensor  # the acting policy's
    samples: Tensor  # unit actions as drawn, before clipping
    log_probs: Tensor  # of the samples
    ended: np.ndarray  # (steps, count): a true end or a time limit
    previous_actions: np.ndarray

    @property
    def step_rows(self) -> StepRows:
        observations, actions, next_observations, _ = (column.numpy() for column in self.transitions)
        return StepRows(observations, actions, next_observations, self.previous_actions)


class Collector:
    saved = ("env", "monitor", "rng", "noise", "last_actions")

    def __init__(self, env: BatchEnv, rng: np.random.Generator) -> None:
        self.env, self.rng = env, rng
        self.monitor = Monitor(env.count)
        self.noise = rng.standard_normal((env.count, env.layout.action_size), np.float32)
        self.last_actions = np.zeros_like(self.noise)
        env.reset_staggered()

    def after_restore(self) -> None:
        if not self.env.simulator.saved:  # its episodes have started again, so their returns so far are void
            self.monitor.start_episodes()

    @torch.no_grad()
    def collect(self, policy: Policy, steps: int, noise_memory: float = 0.0) -> Rollout:
        env, layout = self.env, self.env.layout
        noise = self._draw_noise(policy, steps, noise_memory)
        observations = np.empty((steps, *env.observations.shape), np.float32)
        outputs = np.empty_like(noise)
        history, beginning = [], env.elapsed == 0
        with torch.inference_mode():
            for t, rows in enumerate(torch.from_numpy(observations)):
                observations[t] = env.observations
                outputs[t] = policy.forward(rows).numpy()
                history.append(env.step(layout.decode(outputs[t] + noise[t])))
        self.monitor.watch(history)
        drawn = (outputs + noise).reshape(-1, layout.action_size)
        transitions = Transitions(
            torch.from_numpy(observations).flatten(0, 1),
            as_tensor(layout.encode(layout.decode(drawn))),
            torch.from_numpy(np.concatenate([step.next_observations for step in history], dtype=np.float32)),
            as_tensor(np.concatenate([step.terminated for step in history])),
        )
        means, samples = as_tensor(outputs).flatten(0, 1), transitions.actions if layout.discrete else as_tensor(drawn)
        ended = np.array([step.ended for step in history])
        applied = transitions.actions.numpy().reshape(noise.shape)
        begins = np.concatenate([beginning[None], ended[:-1]])[..., None]
        previous = np.where(begins, applied, np.concatenate([self.last_actions[None], applied[:-1]]))
        self.last_actions = applied[-1].copy()
        return Rollout(
            transitions, means, samples, policy.log_prob(means, samples), ended, previous.reshape(drawn.shape)
        )

    def _draw_noise(self, policy: Policy, steps: int, memory: float) -> np.ndarray:
        noise = self.rng.standard_normal((steps, *self.noise.shape), np.float32)
        if memory:
            # Each step is still a unit Gaussian, but a push lasts, and so reaches further.
            for t in range(steps):
                self.noise = noise[t] = memory * self.noise + (1 - memory**2) ** 0.5 * noise[t]
        if policy.layout.discrete:  # the argmax of logits + Gumbel noise is a sample
            return -(-torch.special.log_ndtr(torch.from_numpy(noise))).log().numpy()
        return noise * policy.log_std.exp().numpy()
