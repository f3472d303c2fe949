"""Finding the names of a Gymnasium environment's columns."""

from collections.abc import Sequence
from contextlib import closing

import gymnasium

from eairl.envs.layout import Layout
from eairl.envs.registry import NAMES, TASKS
from eairl.envs.stock_columns import STOCK_COLUMNS
from eairl.envs.world import World


def layout_of(env: gymnasium.Env, env_id: str) -> Layout:
    """With the names that were registered, or else the environment's own, or else ours for a stock environment."""
    numbered = Layout.of(env.observation_space, env.action_space)
    stock = _stock_names(env_id, numbered)
    names = [
        registered or (env.get_wrapper_attr(attribute) if env.has_wrapper_attr(attribute) else ()) or ours
        for attribute, registered, ours in zip(
            ("observation_names", "action_names"), NAMES.get(env_id, ((), ())), stock, strict=True
        )
    ]
    return Layout.of(env.observation_space, env.action_space, *names)


def _stock_names(env_id: str, layout: Layout) -> tuple[Sequence[str], Sequence[str]]:
    """None where keyword arguments have changed the number of columns."""
    observed: Sequence[str]
    choices: list[Sequence[str]]
    if env_id in TASKS:
        with closing(TASKS[env_id].simulator(1, 1, World())) as simulator:
            observed, choices = simulator.layout.observation_names, [simulator.layout.action_names]
    else:
        observed, *choices = (names.split() for names in STOCK_COLUMNS.get(env_id, ("",)))
    if len(observed) != layout.observation_size:
        return (), ()
    return observed, next((names for names in choices if len(names) == layout.action_size), ())
