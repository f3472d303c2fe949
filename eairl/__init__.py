"""Learn rewards from demonstrations that still work when the robot or its world changes.

Importing this registers the `eairl/...` environments. Torch is imported only on first use of a name that needs it.
"""

import importlib
from typing import TYPE_CHECKING, Any

from eairl.envs import Budgets, EnvRef, MujocoTask, World, env_ref, make_env, register_task
from eairl.errors import DivergedError, EairlError
from eairl.version import __version__ as __version__

if TYPE_CHECKING:
    from eairl.demos.data import Demos, Episode
    from eairl.demos.ingestion import ingest
    from eairl.demos.inspection import inspect_demos
    from eairl.demos.reading import load_demos
    from eairl.demos.writing import save_demos
    from eairl.evaluation import evaluate
    from eairl.irl.training import train
    from eairl.recording import record
    from eairl.rewards.checking import check
    from eairl.rewards.reward import Reward
    from eairl.rewards.transfer import transfer
    from eairl.rewards.wrapper import LearnedReward
    from eairl.rl.expert import train_expert
    from eairl.rl.policy import Policy

_LAZY = {
    "Demos": "eairl.demos.data",
    "Episode": "eairl.demos.data",
    "LearnedReward": "eairl.rewards.wrapper",
    "Policy": "eairl.rl.policy",
    "Reward": "eairl.rewards.reward",
    "check": "eairl.rewards.checking",
    "evaluate": "eairl.evaluation",
    "ingest": "eairl.demos.ingestion",
    "inspect_demos": "eairl.demos.inspection",
    "load_demos": "eairl.demos.reading",
    "record": "eairl.recording",
    "save_demos": "eairl.demos.writing",
    "train": "eairl.irl.training",
    "train_expert": "eairl.rl.expert",
    "transfer": "eairl.rewards.transfer",
}

__all__ = [
    "Budgets",
    "Demos",
    "DivergedError",
    "EairlError",
    "EnvRef",
    "Episode",
    "LearnedReward",
    "MujocoTask",
    "Policy",
    "Reward",
    "World",
    "check",
    "env_ref",
    "evaluate",
    "ingest",
    "inspect_demos",
    "load_demos",
    "make_env",
    "record",
    "register_task",
    "save_demos",
    "train",
    "train_expert",
    "transfer",
]


def __getattr__(name: str) -> Any:
    if name not in _LAZY:
        raise AttributeError(f"module 'eairl' has no attribute {name!r}")
    return getattr(importlib.import_module(_LAZY[name]), name)
