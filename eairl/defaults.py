"""Tuned defaults for each task. They set budgets and PPO's settings, never the reward's."""

from dataclasses import dataclass, field

from eairl.envs import EnvRef
from eairl.irl.methods import find_method
from eairl.irl.settings import TrainSettings
from eairl.rl.settings import OptimiserSettings
from eairl.settings import Overrides, resolve


@dataclass(frozen=True)
class TaskDefaults:
    both: Overrides = field(default_factory=dict)
    optimiser: Overrides = field(default_factory=dict)  # `expert` and `transfer`
    train: Overrides = field(default_factory=dict)


_LONG_ROUNDS = {"rollout": 64, "minibatch": 1024, "gae_lambda": 0.95}
_GENTLE = {**_LONG_ROUNDS, "learning_rate": 1e-3, "epochs": 5, "initial_std": 1.0}

_PENDULUM = TaskDefaults(
    optimiser={"steps": 500_000, "ppo.gamma": 0.95},
    train={
        "steps": 700_000,
        "ppo": {"rollout": 64, "minibatch": 1024, "learning_rate": 1e-3, "gamma": 0.97, "entropy": 0.02},
    },
)
_MAZE = TaskDefaults(
    {"ppo": {"gamma": 0.98, "initial_std": 1.0}},
    optimiser={"steps": 400_000, "search": {"scouts": 2, "trial": 0.2}},
    train={"steps": 200_000},
)
# A gait is settled early and is seldom left, so the runners try several.
_CHEETAH = TaskDefaults(
    {"ppo.initial_std": 0.4},
    optimiser={"steps": 3_000_000, "ppo.entropy": 0.007, "search": {"restarts": 4, "trial": 0.15}},
    train={"steps": 1_500_000, "ppo.gamma": 0.97},
)
_ANT_IMITATION = {"steps": 2_000_000, "ppo": {"rollout": 64, "minibatch": 1024, "gamma": 0.98}}
_ANT = TaskDefaults(
    optimiser={
        "steps": 3_000_000,
        "ppo": {**_GENTLE, "rollout": 128, "gamma": 0.985, "entropy": 0.003, "hidden": (128, 128)},
    },
    train=_ANT_IMITATION,
)
_DISABLED_ANT = TaskDefaults(
    optimiser={"steps": 2_000_000, "search": {"restarts": 4, "trial": 0.2}, "ppo": _LONG_ROUNDS}, train=_ANT_IMITATION
)
_CIRCLING_ANT = TaskDefaults(
    optimiser={"steps": 1_000_000, "ppo": _LONG_ROUNDS},
    train={"steps": 800_000, "ppo": {"rollout": 64, "minibatch": 1024, "gamma": 0.97}},
)
# The quick stroke pays only after hundreds of steps. With a short horizon or short rounds, PPO settles for under half.
_SWIMMER = TaskDefaults(
    optimiser={
        "steps": 600_000,
        "ppo.learning_rate": 1e-3,
        "ppo.initial_std": 1.0,
        "ppo": {"envs": 8, "rollout": 512, "gamma": 0.999, "gae_lambda": 0.995},
        "search": {"restarts": 2, "trial": 0.5},
    },
    train={"steps": 500_000},
)

TASK_DEFAULTS = {
    "Pendulum-v1": _PENDULUM,
    "eairl/HeavyPendulum-v0": _PENDULUM,
    "eairl/PointMazeRight-v0": _MAZE,
    "eairl/PointMazeLeft-v0": _MAZE,
    "HalfCheetah-v5": _CHEETAH,
    "eairl/DisabledHalfCheetah-v0": _CHEETAH,
    "eairl/Ant-v0": _ANT,
    "eairl/DisabledAnt-v0": _DISABLED_ANT,
    "eairl/CirclingAnt-v0": _CIRCLING_ANT,
    "eairl/DisabledCirclingAnt-v0": _CIRCLING_ANT,
    "Swimmer-v5": _SWIMMER,
    "CartPole-v1": TaskDefaults({"steps": 300_000, "ppo.learning_rate": 5e-4}),
    "Hopper-v5": TaskDefaults(optimiser={"ppo": _GENTLE}, train={"steps": 1_000_000}),
}


def optimiser_settings(env: EnvRef, overrides: Overrides | OptimiserSettings | None = None) -> OptimiserSettings:
    task = TASK_DEFAULTS.get(env.id, TaskDefaults())
    return resolve(OptimiserSettings, task.both, task.optimiser, overrides)


def train_settings(env: EnvRef, method: str, overrides: Overrides | TrainSettings | None = None) -> TrainSettings:
    task = TASK_DEFAULTS.get(env.id, TaskDefaults())
    return resolve(TrainSettings, task.both, task.train, find_method(method).settings, overrides)
