"""The EPIC distance between a learned reward and the true one (Gleave et al., "Quantifying Differences in Reward
Functions", ICLR 2021).

A simulator cannot price an arbitrary (s, a, s′), so the true reward is taken as a function of (s, a), as a learned one
is: what the simulator pays for `a` in `s`. The canonical form of such a reward is, up to a constant,

    C(s, a, s′) = R(s, a) + γ E[R(s′, A)] − E[R(s, A)],

and each R(s, A) is measured by stepping a copy of the simulator's whole state.
"""

import copy
from contextlib import closing
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import gymnasium
import numpy as np

from eairl.envs import BatchEnv, EnvRef, Layout, env_ref, make_batch
from eairl.envs.gymnasium_simulator import GymnasiumSimulator
from eairl.envs.task import Simulator
from eairl.errors import EairlError
from eairl.rewards.reward import RewardFunction
from eairl.seeds import stream

if TYPE_CHECKING:
    from eairl.rl.policy import Policy

COPIES, MOMENTS, PROBES = 32, 32, 8  # COPIES × MOMENTS transitions, and PROBES draws of A
LONGEST_ROLLOUT = 1000


class EpicUndefinedError(EairlError):
    pass


@dataclass(frozen=True)
class Coverage:
    """Transitions with the true reward's canonical form on each. Measure once, and compare many rewards."""

    observations: np.ndarray
    actions: np.ndarray
    next_observations: np.ndarray
    probes: np.ndarray  # the draws of A, which every state and both rewards share
    gamma: float
    true_canonical: np.ndarray

    def distance(self, reward: RewardFunction) -> float:
        """0 for a positive affine map of the true reward, √½ for an unrelated reward, and 1 for its negative."""

        def expected(observations: np.ndarray) -> np.ndarray:
            paid = [reward(observations, _for_each(probe, len(observations))) for probe in self.probes]
            return np.array(paid, np.float64).mean(axis=0)

        paid = reward(self.observations, self.actions)
        shaped = canonical(paid, expected(self.observations), expected(self.next_observations), self.gamma)
        return pearson_distance(shaped, self.true_canonical)


def canonical(rewards: np.ndarray, expected: np.ndarray, next_expected: np.ndarray, gamma: float) -> np.ndarray:
    return rewards + gamma * next_expected - expected


def pearson_distance(first: np.ndarray, second: np.ndarray) -> float:
    """√((1 − ρ) / 2)."""
    if not all(np.ptp(values) > 1e-9 * np.abs(values).max() for values in (first, second)):
        raise EpicUndefinedError("A reward that is constant, or not finite, has no EPIC distance.")
    return float(np.sqrt((1 - np.corrcoef(first, second)[0, 1]) / 2))


def measure_coverage(env: str | EnvRef, policy: Policy | None = None, gamma: float = 0.99, seed: int = 0) -> Coverage:
    """Transitions from episodes that range evenly from all `policy` to all random; with no policy, all random.

    Steps that end an episode are left out.
    """
    ref, rng = env_ref(env), stream(seed, "epic")
    rows: list[tuple[np.ndarray, ...]] = []
    with closing(make_batch(ref, COPIES, rng)) as batch:
        layout, probes = batch.layout, _probe_actions(batch.layout, rng)
        actor = policy.actor_in(layout, ref.id) if policy is not None else None
        steps = min(batch.horizon, LONGEST_ROLLOUT)
        moments = set(rng.permutation(steps)[:MOMENTS].tolist())
        batch.reset()
        for moment in range(max(moments) + 1):
            actions = layout.decode(rng.uniform(-1, 1, (COPIES, layout.action_size)))
            if actor:
                follows = rng.random(COPIES) < np.linspace(0, 1, COPIES)
                actions[follows] = actor(batch.observations)[follows]
            if moment in moments:
                rows.append(_measured_step(batch, actions, probes, gamma))
            else:
                batch.step(actions)
    observations, actions, successors, true = map(np.concatenate, zip(*rows, strict=True))
    if len(true) < 2:
        raise EpicUndefinedError(f"Episodes of {ref.id} end at once, so there is no EPIC distance.")
    return Coverage(observations, actions, successors, probes, gamma, true)


def _probe_actions(layout: Layout, rng: np.random.Generator) -> np.ndarray:
    """Every choice once, or uniform draws in opposite pairs, which leave no error in a term linear in the action."""
    if layout.discrete:
        return layout.decode(np.eye(layout.action_size))
    half = rng.uniform(-1, 1, (PROBES // 2, layout.action_size))
    return layout.decode(np.concatenate([half, -half]))


def _for_each(action: np.ndarray, count: int) -> np.ndarray:
    return np.repeat(action[None], count, axis=0)


def _measured_step(batch: BatchEnv, actions: np.ndarray, probes: np.ndarray, gamma: float) -> tuple[np.ndarray, ...]:
    def expected() -> np.ndarray:
        return np.mean([_would_pay(batch.simulator, _for_each(probe, batch.count)) for probe in probes], axis=0)

    observations, before, foreseen = batch.observations, expected(), _would_pay(batch.simulator, actions)
    step = batch.step(actions)
    if not np.allclose(foreseen, step.rewards, rtol=1e-5):
        raise EpicUndefinedError("A copy of this environment does not pay what it pays, so there is no EPIC distance.")
    true = canonical(step.rewards, before, expected(), gamma)
    return tuple(column[~step.ended] for column in (observations, actions, step.next_observations, true))


def _would_pay(simulator: Simulator, actions: np.ndarray) -> np.ndarray:
    """The true rewards of `actions`, leaving the simulator as it was."""
    if isinstance(simulator, GymnasiumSimulator):
        typed = actions.astype(simulator.action_space.dtype)
        return np.array([_fork(env).step(action)[1] for env, action in zip(simulator.envs, typed, strict=True)])
    before = [array.copy() for array in _state_arrays(simulator)]
    rewards = np.array(simulator.step(actions)[0])
    for array, values in zip(_state_arrays(simulator), before, strict=True):
        array[...] = values
    return rewards


def _state_arrays(simulator: Simulator) -> list[np.ndarray]:
    parts = [getattr(simulator, name) for name in simulator.saved]
    return [array for part in parts for array in (part.values() if isinstance(part, dict) else [part])]


def _fork(env: gymnasium.Env) -> gymnasium.Env:
    """A deep copy, made by attribute: Gymnasium's MuJoCo classes copy themselves by starting anew."""
    inner = env.unwrapped
    twin = object.__new__(type(inner))
    unchanging = ("model", "mujoco_renderer", "spec", "observation_space", "action_space")
    memo: dict[int, Any] = {id(part): part for part in (getattr(inner, name, None) for name in unchanging)}
    memo[id(inner)] = twin
    try:
        vars(twin).update(copy.deepcopy(vars(inner), memo))
        return copy.deepcopy(env, memo)
    except Exception as error:
        raise EpicUndefinedError("This environment's state cannot be copied, so there is no EPIC distance.") from error
