"""Demonstrations as plain episodes. Their rewards are left behind here."""

import numpy as np

from eairl.demos.data import Demos
from eairl.demos.fit import require_usable
from eairl.envs import EnvRef, Layout, describe_env, env_ref
from eairl.envs.spaces import flatten_rows
from eairl.errors import EairlError
from eairl.rl.trajectories import PlainEpisode

_MOST_STEPS, _MOST_NUMBERS, _FEWEST_EPISODES = 60_000, 16_000_000, 3


def env_of(demos: Demos, env: str | EnvRef | None) -> EnvRef:
    if (named := env or demos.env) is None:
        raise EairlError("The demonstrations do not name their environment. Give it, as --env or env=.")
    return env_ref(named)


def plain_episodes(demos: Demos, env: EnvRef) -> tuple[list[PlainEpisode], Layout]:
    """Actions that are not known are 0."""
    info = describe_env(env)
    info.layout.require_learnable(env.id)
    require_usable(demos, info, env)
    layout = info.layout
    return [
        (
            flatten_rows(demos.observation_space, episode.observations),
            layout.encode(episode.actions)
            if demos.actions_known
            else np.zeros((len(episode), layout.action_size), np.float32),
            bool(episode.terminated),
        )
        for episode in demos.episodes
    ], layout


def enough_of(episodes: list[PlainEpisode], rng: np.random.Generator) -> list[PlainEpisode]:
    """A random few, where there are more than a formula's handful of numbers could use."""
    order = rng.permutation(len(episodes))
    steps = np.cumsum([len(episodes[index][1]) for index in order])
    count = np.searchsorted(steps, min(_MOST_STEPS, _MOST_NUMBERS // episodes[0][0].shape[1]))
    return [episodes[index] for index in sorted(order[: max(count, _FEWEST_EPISODES)])]
