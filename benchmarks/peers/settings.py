"""The peers' settings in the race, the method that is likely to be quicker first.

They come from trials on HalfCheetah, with other seeds and demonstrations than the race's. `imitation`'s own tuned
settings are meant for runs of 10M steps, and their minibatches of 64 take many more gradient steps for each round.
"""

from benchmarks.learners import Job

_BOTH: Job = {
    "envs": 64,
    "steps": 10_000_000,
    "decay_steps": 1_500_000,  # the learning rate falls to a tenth, and stays there
    "initial_std": 0.6,
    "hidden": [64, 64],
    "reward_hidden": [64, 64],
}

_GAIL: Job = {
    "method": "gail",
    "round_steps": 4096,
    "learning_rate": 1e-3,
    "ppo": {"batch_size": 512, "n_epochs": 5, "gamma": 0.98, "gae_lambda": 0.95},
    "centre_rewards": True,
    "reward_adam": {"lr": 1e-3},
    "adversary": {"demo_batch_size": 256, "n_disc_updates_per_round": 8},
}

_AIRL: Job = {
    "method": "airl",
    "round_steps": 2048,
    "learning_rate": 1.5e-3,
    "ppo": {"batch_size": 512, "n_epochs": 4, "gamma": 0.97, "gae_lambda": 0.9},
    "reward_adam": {"lr": 1e-3, "weight_decay": 0.01},  # it has no gradient penalty, and this helps in its place
    "adversary": {"demo_batch_size": 256, "n_disc_updates_per_round": 4, "gen_replay_buffer_capacity": 16384},
}

RACE = [_BOTH | _AIRL, _BOTH | _GAIL]
