"""Environments: task definitions, changed worlds, and batches of episodes stepped together."""

from eairl.envs.batch import BatchEnv, Step
from eairl.envs.budgets import Budgets
from eairl.envs.layout import Layout
from eairl.envs.making import EnvInfo, describe_env, has_true_reward, make_batch, make_env, require_true_reward
from eairl.envs.mujoco_task import MujocoTask
from eairl.envs.reference import EnvRef, env_ref
from eairl.envs.registry import register_task
from eairl.envs.world import World

__all__ = [
    "BatchEnv",
    "Budgets",
    "EnvInfo",
    "EnvRef",
    "Layout",
    "MujocoTask",
    "Step",
    "World",
    "describe_env",
    "env_ref",
    "has_true_reward",
    "make_batch",
    "make_env",
    "register_task",
    "require_true_reward",
]
