"""What the simulator makes of a recorded step: it is put in that state, and takes that action."""

import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from eairl.demos.nested import columns, each
from eairl.envs import EnvInfo, EnvRef, describe_env, make_batch, make_env
from eairl.envs.making import batched_task
from eairl.envs.spaces import unflatten_rows
from eairl.errors import DivergedError

_STEPS_AT_ONCE, _PROBES = 250, 6
_COPIES, _WANDERING_STEPS, _STEPS_AN_ACTION_LASTS = 4, 30, 5


class Simulated(NamedTuple):
    successors: np.ndarray  # NaN where the simulation broke down
    terminated: np.ndarray


class Wandering(NamedTuple):
    states: np.ndarray
    actions: np.ndarray
    successors: np.ndarray


class Physics:
    """States are rows of `nested.columns`. Nothing here looks at a reward."""

    def __init__(self, env: EnvRef, info: EnvInfo | None = None) -> None:
        self.env, self.info, self._batched = env, info or describe_env(env), batched_task(env) is not None

    @cached_property
    def step_seconds(self) -> float | None:
        if self._batched:
            with closing(make_batch(self.env, 1)) as batch:
                return float(batch.simulator.dt)
        with closing(make_env(self.env)) as made:
            stated = getattr(made.unwrapped, "dt", getattr(made.unwrapped, "tau", None))  # CartPole calls it tau
        return float(stated) if isinstance(stated, int | float) and stated > 0 else None

    @cached_property
    def starts(self) -> np.ndarray:
        with closing(make_batch(self.env, 16)) as batch:
            return self._as_states(batch.reset(range(batch.count)))

    @cached_property
    def wandering(self) -> Wandering:
        """Steps under random actions."""
        rng, steps = np.random.default_rng(0), []
        with closing(make_batch(self.env, _COPIES)) as batch, suppress(DivergedError), _quietly():
            batch.reset()
            for step in range(_WANDERING_STEPS):
                if step % _STEPS_AN_ACTION_LASTS == 0:
                    actions = self.random_actions(_COPIES, rng)
                steps.append((batch.observations.copy(), actions, batch.step(actions).next_observations))
        states, taken, successors = map(np.concatenate, zip(*steps, strict=True))
        return Wandering(self._as_states(states), taken, self._as_states(successors))

    @cached_property
    def trusted(self) -> np.ndarray:
        """The columns that `step` gets right in the simulator's own episodes. Others hang on some hidden state."""
        states, actions, successors = self.wandering
        outcome = self.step(states, actions)
        if outcome is None:
            return np.zeros(states.shape[1], bool)
        error, change = (np.quantile(abs(ours - successors), 0.8, axis=0) for ours in (outcome.successors, states))
        return error <= 0.02 * change + 1e-6

    @property
    def knows_every_end(self) -> bool:
        """A user's own class may end its episodes by something that no observation shows, such as a counter."""
        return self._batched or str(self.env.spec().entry_point).startswith("gymnasium.")

    def random_actions(self, count: int, rng: np.random.Generator) -> np.ndarray:
        return self.info.layout.decode(rng.uniform(-1, 1, (count, self.info.layout.action_size)))

    def step(self, states: np.ndarray, actions: np.ndarray) -> Simulated | None:
        """None where an observation does not tell the state."""
        applied = self.info.layout.decode(self.info.layout.encode(actions))
        with _quietly():
            return (self._step_batch if self._batched else self._step_one_by_one)(states, applied)

    def _as_states(self, flat: np.ndarray) -> np.ndarray:
        return columns(unflatten_rows(self.info.observation_space, flat)).astype(float)

    def _step_batch(self, states: np.ndarray, actions: np.ndarray) -> Simulated | None:
        outcome = Simulated(np.full(states.shape, np.nan), np.zeros(len(states), bool))
        with closing(make_batch(self.env, min(len(states), _STEPS_AT_ONCE))) as batch:
            batch.reset()
            for first in range(0, len(states), batch.count):
                rows = np.arange(first, first + batch.count).clip(max=len(states) - 1)
                with suppress(DivergedError):
                    if not batch.simulator.restore(states[rows]):
                        return None
                    outcome.terminated[rows] = batch.simulator.step(actions[rows])[1]
                    outcome.successors[rows] = batch.simulator.observe()
        return outcome

    def _step_one_by_one(self, states: np.ndarray, actions: np.ndarray) -> Simulated | None:
        if not self._setters:
            return None
        outcome = Simulated(np.full(states.shape, np.nan), np.zeros(len(states), bool))
        with closing(make_env(self.env)) as made:
            for row, (state, action) in enumerate(zip(states, actions.astype(made.action_space.dtype), strict=True)):
                made.reset(seed=row)
                with suppress(Exception):  # the user's class need not cope with a state that it could never reach
                    for setter in self._setters:
                        setter(made.unwrapped, state)
                    observation, _, outcome.terminated[row], *_ = made.step(action)
                    outcome.successors[row] = _as_state(observation)
        return outcome

    @cached_property
    def _setters(self) -> list[_Setter]:
        """How to write an observation back: into each attribute that always equals some run of its columns."""
        states, held = [], []
        with closing(make_env(self.env)) as made, suppress(Exception):  # training reports a faulty class
            for seed, action in enumerate(self.random_actions(_PROBES, np.random.default_rng(0))):
                observation = made.reset(seed=seed)[0]
                if seed % 3:
                    observation = made.step(action.astype(made.action_space.dtype))[0]
                states.append(_as_state(observation))
                held.append(_numbers_in(made.unwrapped))
        names = [name for name in held[0] if all(name in numbers for numbers in held)] if len(held) == _PROBES else []
        found = (_setter(name, [numbers[name] for numbers in held], np.array(states)) for name in names)
        return [setter for setter in found if setter]


_Setter = Callable[[Any, np.ndarray], None]
_MUJOCO_STATE = "qpos and qvel"


def _as_state(observation: Any) -> np.ndarray:
    return columns(each(lambda part: np.array(part, float)[None], observation))[0]


def _numbers_in(env: Any) -> dict[str, np.ndarray]:
    if hasattr(env, "set_state") and hasattr(env, "data"):
        return {_MUJOCO_STATE: np.concatenate([env.data.qpos, env.data.qvel])}
    found = {}
    for name, value in vars(env).items():
        if isinstance(value, int | float | np.number | np.ndarray | tuple | list):
            with suppress(TypeError, ValueError):
                found[name] = np.array(value, float).ravel()
    return found


def _setter(name: str, values: list[np.ndarray], states: np.ndarray) -> _Setter | None:
    if len({len(value) for value in values}) > 1 or not np.ptp(values, axis=0).any():
        return None
    for hidden in range(3 if name == _MUJOCO_STATE else 1):  # MuJoCo tasks leave out leading positions, such as x
        shown = np.array(values)[:, hidden:]
        for first in range(states.shape[1] - shown.shape[1] + 1):
            run = slice(first, first + shown.shape[1])
            if np.allclose(states[:, run], shown, atol=1e-6):
                return lambda env, state: _assign(env, name, state[run])
    return None


def _assign(env: Any, name: str, values: np.ndarray) -> None:
    if name == _MUJOCO_STATE:
        whole = _numbers_in(env)[name]
        whole[-len(values) :] = values
        env.set_state(*np.split(whole, [env.model.nq]))
        return
    before = getattr(env, name)
    after = values.reshape(np.shape(before)).astype(np.result_type(np.asarray(before)))
    setattr(env, name, after if isinstance(before, np.ndarray) else type(before)(after.tolist()))


@contextmanager
def _quietly() -> Iterator[None]:
    """MuJoCo would report an absurd state on stderr and in a log file. The comparison reports it better."""
    with ExitStack() as stack, np.errstate(all="ignore"):
        if mujoco := sys.modules.get("mujoco"):  # describing the environment has imported it, if it is needed
            stack.callback(mujoco.set_mju_user_warning, mujoco.get_mju_user_warning())
            mujoco.set_mju_user_warning(lambda _: None)
        yield
