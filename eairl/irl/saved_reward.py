"""The reward that a finished run saves."""

import numpy as np
import torch

from eairl.envs import EnvRef
from eairl.irl.adversary import Adversary
from eairl.irl.discriminator import absorbing_logit
from eairl.irl.history import SNIPPET
from eairl.irl.portable import Evidence, fit_portable_reward
from eairl.irl.wandering import wander
from eairl.rewards.inputs import derived_names
from eairl.rewards.network import Reward


def reward_to_save(adversary: Adversary, env: EnvRef, rng: np.random.Generator, threads: int) -> tuple[Reward, int]:
    """The discriminator's own r or the portable reward, and the environment steps that it took to make."""
    reward, settings, history = adversary.discriminator.reward, adversary.discriminator.settings, adversary.history
    expert, layout, steps = adversary.expert.snippets(2048, SNIPPET, rng), reward.layout, 0
    if settings.portable.enabled:
        # Unless the user names them, no actions: they mostly tell a steady expert from a policy that still explores.
        states = layout.observation_names + (derived_names(layout) if settings.portable.own_frame else ())
        evidence = Evidence(
            wander(env, rng, threads), adversary.expert.snippets(512, SNIPPET, rng, within=0.1), history.rows, expert
        )
        inputs, steps = reward.inputs if settings.reward.inputs else states, evidence.wandering.rows
        reward = fit_portable_reward(evidence, layout, inputs, settings.portable, rng)
    rows = expert.sample(4096, rng).then(history.sample(4096, rng))
    reward.measure_sensitivity(reward.features(rows.observations, rows.actions))
    if settings.reward.absorbing:
        with torch.no_grad():
            values = reward(rows.observations, rows.actions)
        ends = (adversary.expert.terminated_share, history.terminated_share)
        if not any(ends):
            reward.absorbing.fill_(values.min())  # where episodes can end after all, ending must not be a way out
        elif settings.portable.enabled:
            reward.absorbing.fill_(values.mean() + absorbing_logit(*ends))
    return reward, steps
