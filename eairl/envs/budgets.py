"""Each task's own steps and PPO settings. They never set the reward's."""

from dataclasses import dataclass, field

from eairl.settings import Overrides, S, Settings, resolve


@dataclass(frozen=True)
class Budgets:
    both: Overrides = field(default_factory=dict)
    rl: Overrides = field(default_factory=dict)  # `expert`, `check` and `transfer`
    train: Overrides = field(default_factory=dict)


def task_settings(kind: type[S], env_id: str, part: str, *layers: Overrides | Settings | None) -> S:
    """The defaults, then the task's own for that `part` of its budgets, then `layers`."""
    budgets = BUDGETS.get(env_id, Budgets())
    return resolve(kind, budgets.both, getattr(budgets, part), *layers)


_LONG_ROUNDS = {"rollout": 64, "minibatch": 1024, "gae_lambda": 0.95}
_GENTLE = {**_LONG_ROUNDS, "learning_rate": 1e-3, "epochs": 5, "initial_std": 1.0}

_PENDULUM = Budgets(
    rl={"steps": 500_000, "ppo.gamma": 0.95},
    train={
        "steps": 700_000,
        "ppo": {"rollout": 64, "minibatch": 1024, "learning_rate": 1e-3, "gamma": 0.97, "entropy": 0.02},
    },
)
_MAZE = Budgets(
    {"ppo": {"gamma": 0.98, "initial_std": 1.0}},
    rl={"steps": 400_000, "search": {"scouts": 2, "trial": 0.2}},
    train={"steps": 200_000},
)
# A gait is settled early and is seldom left, so the runners try several.
_CHEETAH = Budgets(
    {"ppo.initial_std": 0.4},
    rl={"steps": 3_000_000, "ppo.entropy": 0.007, "search": {"restarts": 4, "trial": 0.15}},
    train={"steps": 1_500_000, "ppo.gamma": 0.97},
)
_ANT_IMITATION = {"steps": 2_000_000, "ppo": {"rollout": 64, "minibatch": 1024, "gamma": 0.98}}
_ANT = Budgets(
    rl={
        "steps": 3_000_000,
        "ppo": {**_GENTLE, "rollout": 128, "gamma": 0.985, "entropy": 0.003, "hidden": (128, 128)},
    },
    train=_ANT_IMITATION,
)
_DISABLED_ANT = Budgets(
    rl={"steps": 2_000_000, "search": {"restarts": 4, "trial": 0.2}, "ppo": _LONG_ROUNDS}, train=_ANT_IMITATION
)
_CIRCLING_ANT = Budgets(
    rl={"steps": 1_000_000, "ppo": _LONG_ROUNDS},
    train={"steps": 800_000, "ppo": {"rollout": 64, "minibatch": 1024, "gamma": 0.97}},
)
# The quick stroke pays only after hundreds of steps. With a short horizon or short rounds, PPO settles for under half.
_SWIMMER = Budgets(
    rl={
        "steps": 600_000,
        "ppo.learning_rate": 1e-3,
        "ppo.initial_std": 1.0,
        "ppo": {"envs": 8, "rollout": 512, "gamma": 0.999, "gae_lambda": 0.995},
        "search": {"restarts": 2, "trial": 0.5},
    },
    train={"steps": 500_000},
)

BUDGETS = {
    "Pendulum-v1": _PENDULUM,
    "eairl/HeavyPendulum-v0": _PENDULUM,
    "eairl/PointMazeRight-v0": _MAZE,
    "eairl/PointMazeLeft-v0": _MAZE,
    "HalfCheetah-v5": _CHEETAH,
    "eairl/DisabledHalfCheetah-v0": _CHEETAH,
    "eairl/Ant-v0": _ANT,
    "eairl/DisabledAnt-v0": _DISABLED_ANT,
    "eairl/CirclingAnt-v1": _CIRCLING_ANT,
    "eairl/DisabledCirclingAnt-v1": _CIRCLING_ANT,
    "Swimmer-v5": _SWIMMER,
    "CartPole-v1": Budgets({"steps": 300_000, "ppo.learning_rate": 5e-4}),
    "Hopper-v5": Budgets(rl={"ppo": _GENTLE}, train={"steps": 1_000_000}),
}
