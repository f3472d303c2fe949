"""Each task's own steps and PPO settings. They never set the reward's."""

from dataclasses import dataclass, field

from eairl.settings import Overrides, Settings, resolve


@dataclass(frozen=True)
class Budgets:
    both: Overrides = field(default_factory=dict)
    rl: Overrides = field(default_factory=dict)  # `expert`, `check` and `transfer`
    train: Overrides = field(default_factory=dict)


def task_settings[S: Settings](kind: type[S], env_id: str, part: str, *layers: Overrides | Settings | None) -> S:
    """The defaults, then the task's own for that `part` of its budgets, then `layers`."""
    budgets = BUDGETS.get(env_id, Budgets())
    return resolve(kind, budgets.both, getattr(budgets, part), *layers)


def _steps(rl: int, train: int, **imitation: object) -> Budgets:
    """The search finds its own PPO settings. The adversarial loop has one learner, so it is given them."""
    return Budgets(rl={"steps": rl}, train={"steps": train, "ppo": imitation})


_LONG_ROUNDS = {"rollout": 64, "minibatch": 1024}
_PENDULUM = _steps(300_000, 700_000, **_LONG_ROUNDS, learning_rate=1e-3, gamma=0.97, entropy=0.02)
_MAZE = _steps(400_000, 200_000, gamma=0.98, initial_std=1.0)
_CHEETAH = _steps(3_000_000, 1_500_000, gamma=0.97, initial_std=0.4)
# Its quickest gait has a stride of five steps. About one start in five finds it with these settings, and hardly any
# with less noise or a shorter horizon. It takes the lead only after a long trial.
_DISABLED_CHEETAH = Budgets(
    rl={
        "steps": 2_000_000,
        "ppo": {
            **{"envs": 64, "rollout": 32, "epochs": 4, "learning_rate": 3e-3, "gamma": 0.99, "gae_lambda": 0.95},
            **{"entropy": 0.02, "initial_std": 0.45, "final_std": 0},
        },
        "search": {"restarts": 14, "scouts": 0, "longest_trial": 250_000},
    },
    train=_CHEETAH.train,
)
_STEERED_CHEETAH = _steps(1_000_000, 700_000, gamma=0.97, initial_std=0.4)
_CIRCLING_ANT = _steps(1_200_000, 800_000, **_LONG_ROUNDS, gamma=0.97)
_CAR = _steps(200_000, 200_000)
# The quick stroke pays only after hundreds of steps. With a short horizon or short rounds, PPO settles for under half.
_SWIMMER = Budgets(
    rl={
        "steps": 600_000,
        "ppo.learning_rate": 1e-3,
        "ppo.initial_std": 1.0,
        "ppo": {"envs": 8, "rollout": 512, "epochs": 4, "gamma": 0.999, "gae_lambda": 0.995},
        "search": {"restarts": 2, "scouts": 0, "trial": 0.5, "longest_trial": 300_000},
    },
    train={"steps": 500_000},
)

BUDGETS = {
    "Pendulum-v1": _PENDULUM,
    "eairl/HeavyPendulum-v0": _PENDULUM,
    "eairl/PointMazeRight-v0": _MAZE,
    "eairl/PointMazeLeft-v0": _MAZE,
    "HalfCheetah-v5": _CHEETAH,
    "eairl/DisabledHalfCheetah-v0": _DISABLED_CHEETAH,
    "eairl/CrouchingCheetah-v0": _STEERED_CHEETAH,
    "eairl/CommandedCheetah-v0": _STEERED_CHEETAH,
    "eairl/Ant-v0": _steps(3_000_000, 2_000_000, **_LONG_ROUNDS, gamma=0.98),
    "eairl/DisabledAnt-v0": _steps(2_000_000, 2_000_000, **_LONG_ROUNDS, gamma=0.98),
    "eairl/CirclingAnt-v1": _CIRCLING_ANT,
    "eairl/DisabledCirclingAnt-v1": _CIRCLING_ANT,
    "Swimmer-v5": _SWIMMER,
    "Hopper-v5": _steps(2_000_000, 1_000_000),
    "CartPole-v1": _steps(300_000, 300_000, learning_rate=5e-4),
    "Acrobot-v1": _steps(300_000, 300_000),
    "LunarLander-v3": _steps(1_000_000, 600_000),
    "MountainCarContinuous-v0": _CAR,
    "eairl/ReversedCar-v0": _CAR,
    "eairl/Reach-v0": _steps(400_000, 400_000, gamma=0.95),
    "eairl/Arm-v0": _steps(300_000, 400_000, gamma=0.95),
    "eairl/Push-v0": _steps(600_000, 600_000, gamma=0.97),
    "eairl/Course-v0": _steps(400_000, 400_000),
    "eairl/Ring-v0": _steps(300_000, 300_000, gamma=0.97),
}
