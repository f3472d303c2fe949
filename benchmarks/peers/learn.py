"""`imitation`'s AIRL and GAIL and Stable-Baselines3's PPO, set up for speed. This runs in the peers' environment.

It takes a JSON list of jobs and reports its rounds as `benchmarks.learners` expects.
"""

# The libraries are other versions than those that mypy sees.
# mypy: ignore-errors

import json
import math
import sys
from functools import partial
from pathlib import Path

import gymnasium
import numpy as np
import torch
from imitation.algorithms.adversarial.airl import AIRL
from imitation.algorithms.adversarial.gail import GAIL
from imitation.algorithms.bc import BC
from imitation.policies.base import NormalizeFeaturesExtractor
from imitation.rewards.reward_nets import BasicRewardNet, BasicShapedRewardNet, NormalizedRewardNet
from imitation.util import logger
from imitation.util.networks import RunningNorm
from stable_baselines3 import PPO
from stable_baselines3.common.vec_env import DummyVecEnv, SubprocVecEnv, VecEnv, VecEnvWrapper, VecNormalize


class ShortFirstEpisode(gymnasium.Wrapper):
    """Staggers the copies, as eairl does, so that a rollout sees every phase of an episode."""

    def __init__(self, env_id: str, share: float) -> None:
        super().__init__(gymnasium.make(env_id, disable_env_checker=True))
        self.left = math.ceil(share * self.env.spec.max_episode_steps)

    def step(self, action: np.ndarray) -> tuple:
        observation, reward, terminated, truncated, _ = self.env.step(action)
        self.left -= 1
        return observation, reward, terminated, truncated or self.left == 0, {}  # infos are deep-copied downstream


class CentredRewards(VecEnvWrapper):
    """Rewards less their recent mean, as in eairl. It is sound only where episodes cannot end early."""

    mean: float | None = None

    def reset(self) -> np.ndarray:
        return self.venv.reset()

    def step_wait(self) -> tuple:
        observations, rewards, ended, infos = self.venv.step_wait()
        self.mean = rewards.mean() if self.mean is None else self.mean + 0.1 * (rewards.mean() - self.mean)
        return observations, rewards - self.mean, ended, infos


class DemoBatches:
    """Far quicker than the default loader, which collates row by row."""

    def __init__(self, path: str, size: int, seed: int) -> None:
        self.columns, self.size, self.rng = dict(np.load(path)), size, np.random.default_rng(seed)

    def __iter__(self):
        order = self.rng.permutation(len(self.columns["obs"]))
        for first in range(0, len(order) - self.size + 1, self.size):
            yield {name: column[order[first : first + self.size]] for name, column in self.columns.items()}


def make_envs(job: dict) -> VecEnv:
    makers = [partial(ShortFirstEpisode, job["env"], (copy + 1) / job["envs"]) for copy in range(job["envs"])]
    return SubprocVecEnv(makers, start_method="fork") if job["subprocesses"] else DummyVecEnv(makers)


def make_ppo(job: dict, envs: VecEnv, **policy: object) -> PPO:
    # `imitation` calls `learn` once a round, which restarts PPO's own measure of progress.
    def learning_rate(_: float) -> float:
        done = (made[0].num_timesteps if made else 0) / job.get("decay_steps", job["steps"])
        return job["learning_rate"] * max(0.1, 1 - done)

    made: list[PPO] = []
    policy |= {"net_arch": job["hidden"], "activation_fn": torch.nn.ReLU, "log_std_init": math.log(job["initial_std"])}
    made.append(
        PPO(
            "MlpPolicy",
            envs,
            learning_rate,
            n_steps=job["round_steps"] // job["envs"],
            policy_kwargs=policy | {"optimizer_kwargs": {"eps": 1e-5, "fused": True}},
            seed=job["seed"],
            device="cpu",
            **job["ppo"],
        )
    )
    return made[0]


def clone(job: dict, ppo: PPO) -> None:
    """Start the policy at `imitation`'s own clone of the demonstrations."""
    policy, settings = ppo.policy, job["clone"]
    cloning = BC(
        observation_space=ppo.observation_space,
        action_space=ppo.action_space,
        rng=np.random.default_rng(job["seed"]),
        policy=policy,
        demonstrations=DemoBatches(job["demos"], 128, job["seed"]),
        batch_size=128,
        optimizer_kwargs={"lr": 3e-3, "fused": True},
        l2_weight=settings["decay"],
        custom_logger=logger.configure(job["scratch"], format_strs=[]),
    )
    falling = torch.optim.lr_scheduler.LinearLR(cloning.optimizer, 1.0, 0.02, settings["batches"])
    cloning.train(n_batches=settings["batches"], on_batch_end=falling.step, progress_bar=False)
    policy.log_std.data.fill_(math.log(job["initial_std"]))  # cloning leaves too little noise to learn from
    if settings["keep"]:  # other units would change what the clone does
        policy.features_extractor.normalize.update_stats = lambda _: None


def make_adversary(job: dict, envs: VecEnv, ppo: PPO) -> AIRL | GAIL:
    spaces, hidden, gamma = (envs.observation_space, envs.action_space), job["reward_hidden"], job["ppo"]["gamma"]
    if job["method"] == "gail":
        kind, reward = GAIL, BasicRewardNet(*spaces, hid_sizes=hidden, normalize_input_layer=RunningNorm)
    else:
        shaped = BasicShapedRewardNet(
            *spaces,
            reward_hid_sizes=hidden,
            potential_hid_sizes=hidden,
            discount_factor=gamma,
            normalize_input_layer=RunningNorm,
        )
        kind, reward = AIRL, NormalizedRewardNet(shaped, RunningNorm)
    adversary = kind(
        demonstrations=DemoBatches(job["demos"], job["adversary"]["demo_batch_size"], job["seed"]),
        venv=envs,
        gen_algo=ppo,
        reward_net=reward,
        disc_opt_kwargs={"fused": True, **job["reward_adam"]},
        custom_logger=logger.configure(job["scratch"], format_strs=[]),
        allow_variable_horizon=True,
        **job["adversary"],
    )
    paid = CentredRewards(adversary.venv_train) if job.get("centre_rewards") else adversary.venv_train
    ppo.set_env(VecNormalize(paid, norm_obs=False, gamma=gamma))
    return adversary


def save_policy(ppo: PPO, path: Path) -> None:
    """The mean network as plain arrays, with actions to check a reader of them against."""
    policy, normaliser = ppo.policy, ppo.policy.features_extractor.normalize
    layers = [*policy.mlp_extractor.policy_net[::2], policy.action_net]
    arrays = {"mean": normaliser.running_mean, "std": (normaliser.running_var + normaliser.eps).sqrt()}
    for index, layer in enumerate(layers):
        arrays |= {f"weight{index}": layer.weight, f"bias{index}": layer.bias}
    was_training, observations = policy.training, ppo._last_obs
    actions, _ = policy.predict(observations, deterministic=True)
    policy.set_training_mode(was_training)
    np.savez(path, observations=observations, actions=actions, **{k: v.detach().numpy() for k, v in arrays.items()})


def learn(number: int, job: dict) -> None:
    torch.set_num_threads(job["torch_threads"])
    envs = make_envs(job)
    if job["method"] == "ppo":
        ppo = make_ppo(job, VecNormalize(envs, gamma=job["ppo"]["gamma"]))
        advance = partial(ppo.learn, job["round_steps"], reset_num_timesteps=False)
    else:
        ppo = make_ppo(job, envs, features_extractor_class=NormalizeFeaturesExtractor)
        if "clone" in job:
            clone(job, ppo)
        advance = partial(make_adversary(job, envs, ppo).train, job["round_steps"])
    while ppo.num_timesteps < job["steps"]:
        advance()
        saved = None
        if job["save_every"] and ppo.num_timesteps % job["save_every"] < job["round_steps"]:
            saved = Path(job["scratch"], f"{ppo.num_timesteps}.npz")
            save_policy(ppo, saved)
        print(json.dumps({"job": number, "steps": ppo.num_timesteps, "saved": saved and str(saved)}), flush=True)
    envs.close()


if __name__ == "__main__":
    torch.distributions.Distribution.set_default_validate_args(False)
    for numbered in enumerate(json.loads(sys.argv[1])):
        learn(*numbered)
