"""`check`: whether a reward can be trusted, without a true reward."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import eairl
from eairl.envs import EnvRef, describe_env
from eairl.errors import EairlError
from eairl.job import OnProgress, Progress
from eairl.rewards.formula import Formula
from eairl.settings import Overrides, Settings
from pipeline.artifacts.runs import ASSESSMENT, damaged
from pipeline.commands.environments import split_settings
from pipeline.commands.rewards import GivenReward, demos_and_env, read_reward

if TYPE_CHECKING:
    from eairl.demos.data import Demos
    from eairl.rewards.checking import Yardstick


def check(
    run: str | Path,
    demos: str | Path | None = None,
    env: str | EnvRef | None = None,
    settings: Overrides | Settings | None = None,
    *,
    seed: int = 0,
    threads: int | None = None,
    on_progress: OnProgress | None = None,
) -> dict[str, Any]:
    """Retrain on the reward of a run or a reward file where the demonstrations were made, and judge what comes back.

    A run knows enough of its demonstrations to do without `demos`, unless its reward has been edited.
    """
    given = read_reward(run)
    if given.reward is None:
        raise EairlError(f"{run} holds a policy and no reward, so there is nothing to check. gail and bc learn none.")
    learned_in = (given.assessment and given.assessment.env) or given.env
    against: Demos | Yardstick
    if demos is None:
        against = _yardstick_of(given)
        ref, overrides = split_settings(env, learned_in, settings)
        _require_same_columns(ref, given)
    else:
        against, ref, overrides = demos_and_env(demos, env, settings, learned_in)

    def report(progress: Progress) -> None:
        if on_progress:
            on_progress(replace(progress, metrics=progress.metrics | {"return_mean": None}))

    start = None
    with suppress(EairlError):  # named inputs let a reward go where its policy cannot
        start = given.run.policy().moved_to(describe_env(ref).layout, ref.id) if given.run else None
    result = eairl.check(
        given.reward, against, ref, overrides, start=start, seed=seed, threads=threads, on_progress=report
    )
    assert result.verdict is not None and result.yardstick is not None
    return result.verdict.model_dump(mode="json") | {
        "env": ref.id,
        "formula": str(result.reward) if isinstance(result.reward, Formula) else None,
        "terms": {"demonstrations": result.yardstick.shown, "aimless": result.yardstick.aimless, **result.terms},
    }


def _yardstick_of(given: GivenReward) -> Yardstick:
    from eairl.rewards.checking import Yardstick

    if given.assessment is None or given.assessment.yardstick is None:
        if given.run is None:
            cause = f"{given.path} is a reward file, which says nothing of the demonstrations"
        elif given.run.reward_edited:
            cause = f"{given.file} has been edited, so what its run knows of the demonstrations no longer holds"
        else:
            cause = f"{given.path} was made from a reward file or by an earlier eairl, and knows no demonstrations"
        raise EairlError(f"{cause}. Give them with --demos.")
    try:
        return Yardstick.model_validate(given.assessment.yardstick)
    except ValueError as error:
        raise damaged(given.path / ASSESSMENT) from error


def _require_same_columns(env: EnvRef, given: GivenReward) -> None:
    """The stored traits name their columns."""
    assert given.assessment is not None
    if missing := sorted(set(given.assessment.columns) - set(describe_env(env).layout.observation_names)):
        raise EairlError(
            f"{env.id} lacks {missing[0]!r}, which the demonstrations of {given.path} have.\n"
            "A check retrains where they were made. To use the reward elsewhere, run `eairl transfer`."
        )
