"""The peers' settings in the race, the method that is likely to be quicker first.

They are the best of short trials on HalfCheetah, with other seeds and demonstrations than the race's. `imitation`'s own
tuned settings are for runs of 10M steps: their minibatches of 64 make each step several times as dear.
"""

from benchmarks.learners import Job

_BOTH: Job = {
    "envs": 64,
    "round_steps": 2048,
    "steps": 10_000_000,
    "decay_steps": 1_500_000,  # the learning rate falls to a tenth, and stays there
    "learning_rate": 1.5e-3,
    "initial_std": 0.6,
    "hidden": [64, 64],
    "ppo": {"batch_size": 512, "n_epochs": 4, "gamma": 0.97, "gae_lambda": 0.9},
    "reward_hidden": [64, 64],
    "reward_adam": {"lr": 1e-3, "weight_decay": 0.01},
    "adversary": {"demo_batch_size": 256, "n_disc_updates_per_round": 4, "gen_replay_buffer_capacity": 16384},
}

RACE: list[Job] = [_BOTH | {"method": "airl"}, _BOTH | {"method": "gail", "centre": True}]
