"""What the search may choose for the peer, and the job that a choice makes.

`imitation`'s own tuned settings are meant for runs of 10M steps, and their minibatches of 64 take many more gradient
steps for each round.
"""

from typing import Any

from benchmarks.learners import Job

Choice = dict[str, Any]

CHOICES: dict[str, list[Any]] = {
    "method": ["gail", "airl"],
    "clone_batches": [1000, 3000, 6000],
    "clone_decay": [0.0, 1e-4],
    "keep_units": [True, True, False],
    "round_steps": [2048, 4096, 8192],
    "learning_rate": [1e-4, 3e-4, 6e-4, 1e-3],
    "decay_steps": [1_000_000, 3_000_000],
    "initial_std": [0.1, 0.2, 0.3, 0.45],
    "epochs": [4, 8],
    "gamma": [0.95, 0.97, 0.99],
    "reward_learning_rate": [1e-4, 3e-4, 1e-3, 3e-3],
    "reward_decay": [0.0, 0.003, 0.03],  # it has no gradient penalty, and this helps in its place
    "reward_width": [32, 64],
    "reward_updates": [2, 4, 8],
}


def job_with(choice: Choice) -> Job:
    return {
        **{name: choice[name] for name in ("method", "round_steps", "learning_rate", "decay_steps", "initial_std")},
        "envs": 64,
        "steps": 10**9,
        "hidden": [64, 64],
        "clone": {"batches": choice["clone_batches"], "decay": choice["clone_decay"], "keep": choice["keep_units"]},
        "ppo": {"batch_size": 512, "n_epochs": choice["epochs"], "gamma": choice["gamma"], "gae_lambda": 0.9},
        "centre_rewards": choice["method"] == "gail",  # AIRL's network centres its own
        "reward_hidden": [choice["reward_width"]] * 2,
        "reward_adam": {"lr": choice["reward_learning_rate"], "weight_decay": choice["reward_decay"]},
        "adversary": {"demo_batch_size": 256, "n_disc_updates_per_round": choice["reward_updates"]},
    }
