"""Steps a second beside the peers, at equal batch, epoch and network sizes.

The peer gets the best of its ways to use the cores, and the lighter job where the two differ: its Ant-v4 observes no
contact forces, and its discriminator has no gradient penalty.
"""

import tempfile
from pathlib import Path

import eairl
from benchmarks import experts, peers
from benchmarks.learners import OURS, Job, steps_a_second
from benchmarks.measuring import Row, note, row
from eairl.irl.settings import TrainSettings, train_settings

_CASES = [
    ("airl", "Pendulum-v1", 6),
    ("airl", experts.CHEETAH, 5),
    ("airl", "Ant-v5", 2.5),
    ("ppo", experts.CHEETAH, 3),
]
_OUR_ROUNDS, _TRIAL_ROUNDS, _PEER_ROUNDS = 48, 4, 12
_ANT_V4_COLUMNS = 27  # Ant-v5's, less its contact forces


def measure() -> list[Row]:
    return [_compare(*case) for case in _CASES]


def _compare(method: str, env: str, target: float) -> Row:
    sizes = train_settings(eairl.env_ref(env), "airl_sa")
    round_steps = sizes.ppo.envs * sizes.ppo.rollout
    settings = {"steps": _OUR_ROUNDS * round_steps, "ppo": sizes.ppo.model_dump()}
    our_method = "airl_sa" if method == "airl" else method
    (ours,) = steps_a_second(
        OURS, [{"method": our_method, "env": env, "demos": experts.demos(env), "settings": settings}]
    )
    with tempfile.TemporaryDirectory() as scratch:
        inputs = peers.inputs(env, experts.demos(env), Path(scratch, "demos.npz"), _ANT_V4_COLUMNS)
        job = _peer_job(sizes) | inputs | {"method": method}
        use, trials = best_use_of_the_cores(job, [sizes.ppo.envs, sizes.ppo.envs // 4, sizes.ppo.envs * 4])
        (again,) = steps_a_second(peers.program(), [job | use | {"steps": _PEER_ROUNDS * round_steps}])
    theirs = max(again, *trials.values())
    name = "AIRL against `imitation`'s" if method == "airl" else "`expert` against Stable-Baselines3's PPO"
    value = f"{ours / theirs:.1f}× ({ours:,.0f} against {theirs:,.0f}; {peers.in_words(use)})"
    met = ours >= target * theirs
    return row(f"{name} on {env}, steps a second", value, f"{target}×", met, ours=ours, peer=theirs, trials=trials)


def best_use_of_the_cores(job: Job, env_counts: list[int]) -> tuple[Job, dict[str, float]]:
    """The quickest way to run the peer's `job`, and the steps a second of each that was tried."""
    note(f"Finding the peer's best use of the cores: {job['method']} on {job['env']}")
    uses = peers.uses_of_the_cores(env_counts)
    paces = steps_a_second(peers.program(), [job | use | {"steps": _TRIAL_ROUNDS * job["round_steps"]} for use in uses])
    return uses[paces.index(max(paces))], dict(zip(map(peers.in_words, uses), paces, strict=True))


def _peer_job(ours: TrainSettings) -> Job:
    ppo, discriminator = ours.ppo, ours.discriminator
    return {
        "round_steps": ppo.envs * ppo.rollout,
        "learning_rate": ppo.learning_rate,
        "initial_std": ppo.initial_std,
        "hidden": ppo.hidden,
        "ppo": {"batch_size": ppo.minibatch, "n_epochs": ppo.epochs, "gamma": ppo.gamma, "gae_lambda": ppo.gae_lambda},
        "reward_hidden": discriminator.hidden,
        "reward_adam": {"lr": discriminator.learning_rate},
        "adversary": {"demo_batch_size": discriminator.batch, "n_disc_updates_per_round": discriminator.updates},
    }
