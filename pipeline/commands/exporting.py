"""`export`: a run's policy and reward, for use without eairl."""

from pathlib import Path

from eairl.envs import EnvRef, describe_env
from eairl.errors import EairlError
from eairl.files import write_atomically
from pipeline.artifacts.publishing import publishing
from pipeline.artifacts.runs import read_run
from pipeline.commands.environments import choose_env

POLICY_GRAPH, REWARD_MODULE = "policy.onnx", "reward.py"


def export(source: str | Path, out: str | Path, env: str | EnvRef | None = None) -> list[str]:
    """Write what a run folder holds, or the reward in a file, and return the files' names.

    With `env`, the reward reads that environment's columns.
    """
    from eairl.export import policy_as_onnx, reward_as_python
    from eairl.rewards.formula import UNBOUND
    from eairl.rewards.reward import Reward

    files: dict[str, bytes] = {}
    reward: Reward | None
    if Path(source).is_file():
        reward, stored = Reward.load(source), None
    else:
        run = read_run(source)
        files[POLICY_GRAPH] = policy_as_onnx(run.policy())
        reward, stored = run.reward() if run.has_reward else None, run.description.env
    if reward is not None:
        if env is not None:
            ref = choose_env(env, stored, None)
            reward = reward.moved_to(describe_env(ref).layout, ref.id)
        elif reward.layout == UNBOUND:
            raise EairlError(f"{source} does not list its `columns`. Name its environment with --env.")
        files[REWARD_MODULE] = reward_as_python(reward).encode()
    with publishing(out, "export", [source]) as folder:
        for name, content in files.items():
            write_atomically(folder / name, content)
    return list(files)
