"""Actions for demonstrations that have none, from EAIRL's inverse model q(a | s, s′)."""

from collections.abc import Callable
from contextlib import closing

import numpy as np
import torch

from eairl.envs import EnvRef, Layout, make_batch
from eairl.irl.empowerment import InverseModel
from eairl.job import Context
from eairl.rl.networks import as_tensor
from eairl.rl.optimisers import Adam
from eairl.rl.policy import Policy
from eairl.rl.rollout import Collector, Transitions
from eairl.rl.trajectories import PlainEpisode

_ROUNDS, _COPIES, _BATCH = 4, 64, 256
_MOST_STEPS = 16_384  # in a round
_NOISE = 0.3


def with_inferred_actions(
    episodes: list[PlainEpisode],
    clone: Callable[[list[PlainEpisode]], Policy],
    env: EnvRef,
    layout: Layout,
    steps: int,
    context: Context,
) -> list[PlainEpisode]:
    """q learns from random actions, and then from clones of its guesses, which go where the demonstrations do."""
    rng, length = context.stream("inverse model"), max(min(steps // _ROUNDS, _MOST_STEPS) // _COPIES, 2)
    model, policy = InverseModel(layout, (128, 128), rng), Policy(layout, (), rng, 0.6)
    optimiser, seen, updates = Adam(model.parameters()), None, 3 * length
    with closing(make_batch(env, _COPIES, rng, context.threads)) as batch:
        collector = Collector(batch, rng)
        for finished in range(_ROUNDS):
            if finished:
                policy = clone(episodes)
                policy.log_std.data.fill_(np.log(_NOISE))
            rows = collector.collect(policy, length, 0.5).transitions
            seen = seen.then(rows) if seen else rows
            model.standardiser.update(model.inputs(rows))
            for update in range(updates):
                optimiser.minimise(model(seen.sample(_BATCH, rng))[1], 3e-3 * (1 - update / updates))
            episodes = [(states, _likeliest(model, states, layout), ended) for states, _, ended in episodes]
    return episodes


@torch.no_grad()
def _likeliest(model: InverseModel, states: np.ndarray, layout: Layout) -> np.ndarray:
    before, after = as_tensor(states[:-1]), as_tensor(states[1:])
    outputs = model.outputs(Transitions(before, before, after, before))
    return layout.encode(layout.decode(outputs[:, : layout.action_size].numpy()))
