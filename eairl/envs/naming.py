"""Finding the names of a Gymnasium environment's columns."""

from collections.abc import Sequence
from contextlib import closing

import gymnasium
from gymnasium.vector import VectorEnv

from eairl.envs.layout import Layout
from eairl.envs.registry import NAMES, TASKS
from eairl.envs.stock_columns import STOCK_COLUMNS
from eairl.envs.world import World


def layout_of(env: gymnasium.Env | VectorEnv, env_id: str) -> Layout:
    """With the names that were registered, or else the environment's own, or else ours for a stock environment."""
    if isinstance(env, VectorEnv):
        spaces = env.single_observation_space, env.single_action_space
    else:
        spaces = env.observation_space, env.action_space
    numbered, batched = Layout.of(*spaces), _batched_layout(env_id)
    names = [
        registered or _own_names(env, attribute) or ours
        for attribute, registered, ours in zip(
            ("observation_names", "action_names"),
            NAMES.get(env_id, ((), ())),
            _our_names(env_id, batched, numbered),
            strict=True,
        )
    ]
    return Layout.of(*spaces, *names).with_units_of(batched or numbered)


def _batched_layout(env_id: str) -> Layout | None:
    if env_id not in TASKS:
        return None
    with closing(TASKS[env_id].simulator(1, 1, World())) as simulator:
        return simulator.layout


def _own_names(env: gymnasium.Env | VectorEnv, attribute: str) -> Sequence[str]:
    if not isinstance(env, VectorEnv):
        return env.get_wrapper_attr(attribute) if env.has_wrapper_attr(attribute) else ()
    if call := getattr(env.unwrapped, "call", None):  # asking for a missing attribute would end an async worker
        return call(attribute)[0] if call("has_wrapper_attr", attribute)[0] else ()
    return getattr(env.unwrapped, attribute, ())


def _our_names(env_id: str, batched: Layout | None, layout: Layout) -> tuple[Sequence[str], Sequence[str]]:
    """None where keyword arguments have changed the number of columns."""
    observed: Sequence[str]
    choices: Sequence[Sequence[str]]
    if batched:
        observed, choices = batched.observation_names, [batched.action_names]
    else:
        observed, *choices = (names.split() for names in STOCK_COLUMNS.get(env_id, ("",)))
    if len(observed) != layout.observation_size:
        return (), ()
    return observed, next((names for names in choices if len(names) == layout.action_size), ())
