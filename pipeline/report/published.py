"""Mean returns from the papers. Their simulators differ from today's, so only ratios carry over."""

from dataclasses import dataclass

from eairl.envs import EnvRef


@dataclass(frozen=True)
class Published:
    paper: str
    reference: float  # the paper's expert, or its policy trained on the true reward
    returns: dict[str, float]  # by method


def _eairl_paper(expert: float, gail: float, airl_sa: float, airl_s: float, eairl: float) -> Published:
    returns = {"gail": gail, "airl_sa": airl_sa, "airl_s": airl_s, "eairl": eairl}
    return Published("Qureshi, Boots and Yip (2019)", expert, returns)


def _airl_paper(true_reward: float, gail: float, airl_sa: float, airl_s: float) -> Published:
    return Published("Fu, Luo and Levine (2018)", true_reward, {"gail": gail, "airl_sa": airl_sa, "airl_s": airl_s})


_BY_ENVIRONMENTS = {
    ("HalfCheetah-v5",): _eairl_paper(2139.88, 1880.05, 1826.26, 121.10, 1870.10),
    ("eairl/Ant-v0",): _eairl_paper(935.12, 738.72, 645.90, 271.31, 641.12),
    ("Swimmer-v5",): _eairl_paper(76.21, 50.21, 49.52, 33.21, 49.55),
    ("Pendulum-v1",): _eairl_paper(-100.11, -116.01, -118.13, -134.82, -116.26),
    ("eairl/Ant-v0", "eairl/DisabledAnt-v0"): _airl_paper(315, -58, -41, 130),
    ("eairl/PointMazeRight-v0", "eairl/PointMazeLeft-v0"): _airl_paper(-8.45, -29.9, -31.2, -8.82),
}


def find_published(*envs: EnvRef) -> Published | None:
    """For imitation in one environment, or transfer between two, if the study has not changed them."""
    if any(env.kwargs or env.world.changes() for env in envs):
        return None
    return _BY_ENVIRONMENTS.get(tuple(env.id for env in envs))
