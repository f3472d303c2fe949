"""`transfer`: a new policy for a reward that is already learned."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import eairl
from eairl.demos.stored_env import is_registered
from eairl.envs import EnvRef, describe_env
from eairl.errors import EairlError
from eairl.job import OnProgress, Result
from eairl.rl.settings import rl_settings
from eairl.settings import Overrides, Settings
from pipeline.artifacts.fingerprints import hash_path
from pipeline.artifacts.runs import POLICY, Assessment, Description, Run, read_run
from pipeline.commands.environments import split_settings
from pipeline.commands.jobs import Resuming, RunMaker
from pipeline.commands.rewards import read_reward

if TYPE_CHECKING:
    from eairl.rewards.reward import Reward


def transfer(
    run: str | Path,
    out: str | Path,
    env: str | EnvRef | None = None,
    settings: Overrides | Settings | None = None,
    *,
    start: str | Path | None = None,
    demos: str | Path | None = None,
    seed: int = 0,
    true_reward: bool = True,
    threads: int | None = None,
    on_progress: OnProgress | None = None,
    resuming: Resuming | None = None,
) -> Run:
    """Train a policy on the frozen reward of a run or a reward file. Where a method learns none, move its policy over.

    The old policy is that of the run `start`, or else `run`'s own. `demos` are only valued term by term, for a reward
    whose run does not know their values.
    """
    given = read_reward(run)
    if given.reward is None and (start or demos):
        raise EairlError(f"{run} holds no reward, so its policy is only moved over. Leave out --start and --demos.")
    earlier = given.run if start is None else read_run(start)
    runs = [each for each in (given.run, earlier) if each]
    ref, overrides = split_settings(env, given.env or (earlier.description.env if earlier else None), settings)
    resolved, layout = rl_settings(ref, overrides), describe_env(ref).layout
    reward = given.reward.moved_to(layout, ref.id) if given.reward else None
    old = earlier.policy() if earlier else None
    try:
        if old:
            old.layout.require_fit(layout, "this policy", ref.id)
    except EairlError:
        if reward is None or start is not None:
            raise
        old = None  # named inputs let a reward go where its policy cannot
    inputs = {POLICY: hash_path(earlier.folder / POLICY)} if earlier else {}
    if reward:
        inputs[f"reward{given.file.suffix.lower()}"] = hash_path(given.file)
    known = given.assessment or Assessment()
    shown = _valued(demos, given.reward, ref) if demos and given.reward else _as_learned(known, ref)
    description = Description(
        command="transfer",
        env=ref,
        method=given.run.description.method if given.run else None,
        seed=seed,
        settings=resolved.model_dump() if reward else {},
        true_reward=true_reward and all(each.description.true_reward for each in runs),
        inputs=inputs,
    )
    maker = RunMaker(description, list(filter(None, [run, start, demos])), threads, on_progress, resuming or Resuming())

    def learn(**options: Any) -> Result:
        if reward:
            return eairl.transfer(reward, ref, resolved, start=old, **options)
        assert old is not None
        return Result(old, None, ref, resolved, [], 0)

    def assess(result: Result) -> Assessment:
        # Where columns are matched by position, the same terms have other names here.
        renamed = dict(zip(result.terms["new"], shown.values(), strict=False))
        return known.model_copy(update={"terms": ({"demonstrations": renamed} if renamed else {}) | result.terms})

    return maker.publish(out, learn, assess, **maker.measure_unchanged(old))


def _as_learned(known: Assessment, env: EnvRef) -> dict[str, float]:
    """The demonstrations' values. A true end is paid until the horizon, so its worth holds for one horizon alone."""
    if known.yardstick is None:
        return {}
    shown = known.yardstick["shown"]
    if shown["ends"] and known.yardstick["standard"]["limit"] != env.horizon():
        return {label: value for label, value in shown.items() if label not in ("ends", "total")}
    return shown


def _valued(path: str | Path, reward: Reward, env: EnvRef) -> dict[str, float]:
    from eairl.rewards.demonstrations import plain_episodes
    from eairl.rewards.transfer import term_means
    from eairl.rl.trajectories import Trajectories

    demos = eairl.load_demos(path)
    if not demos.actions_known:
        raise EairlError(f"{path} has no actions, so the reward's terms cannot be valued in it. Leave out --demos.")
    source = split_settings(None, demos.env, None)[0] if is_registered(demos.env) else env
    episodes, layout = plain_episodes(demos, source)
    return term_means(reward.moved_to(layout, source.id), Trajectories.of(episodes), env.horizon())
