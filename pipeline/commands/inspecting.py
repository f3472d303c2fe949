"""`inspect`: what a run holds."""

import math
from pathlib import Path
from typing import Any

from eairl.errors import EairlError
from eairl.files import read_tensors
from pipeline.artifacts.runs import POLICY, Assessment, Run, read_run


def inspect_run(run: str | Path) -> dict[str, Any]:
    """Check that every file of `run` can be read, and describe it. This needs no torch."""
    saved = read_run(run)
    saved.curve()
    networks = {"policy": POLICY}
    if saved.has_reward and saved.formula() is None:
        networks["reward"] = saved.reward_file.name
    for kind, name in networks.items():
        tensors, _ = read_tensors(saved.folder / name, kind)
        if not all(math.isfinite(tensor.sum()) for tensor in tensors.values()):
            raise EairlError(f"{saved.folder / name} holds NaN or infinite weights. Make the run again.")
    env = saved.description.env
    changes = {"env": env.id, "kwargs": env.kwargs, "world": env.world.model_dump(mode="json", exclude_defaults=True)}
    return saved.description.model_dump(mode="json") | changes | saved.metrics.model_dump() | describe_reward(saved)


def describe_reward(run: Run) -> dict[str, Any]:
    """The reward as its file now has it. What was found of it is null once that has been edited."""
    formula, known = run.formula(), run.assessment or Assessment()
    verdict = known.verdict.model_dump(mode="json") if known.verdict else {}
    # Only the learning of a formula leaves any out.
    left_out, looked_at = known.yardstick["left_out"] if known.yardstick and formula else (None, None)
    return {
        "formula": formula and str(formula),
        "reward_inputs": formula.ranked_inputs() if formula else run.description.reward_inputs,
        "reward_edited": run.reward_edited,
        **{key: verdict.get(key) for key in ("verdict", "reason", "findings", "earned")},
        "terms": known.terms,
        "demos_left_out": left_out,
        "demos_looked_at": looked_at,
    }
