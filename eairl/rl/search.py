"""Finding the policy that a fixed reward asks for: a race between varied starts, judged by that same reward."""

from collections.abc import Callable
from contextlib import ExitStack, closing

from eairl.envs import EnvRef, describe_env, make_batch
from eairl.job import Context, Result, run_job
from eairl.rl.networks import one_torch_thread
from eairl.rl.policy import Policy
from eairl.rl.ppo import PPO
from eairl.rl.race import Judge, Lane, Race
from eairl.rl.reward_source import RewardSource
from eairl.rl.rollout import Collector
from eairl.rl.scout import Scout
from eairl.rl.settings import RLSettings
from eairl.rl.styles import Style, styled, styles_for

_SCOUTING_SHARE = 0.6  # of a trial


def search(
    env: EnvRef,
    make_source: Callable[[Collector], RewardSource],
    judge: Judge,
    settings: RLSettings,
    context: Context,
    start: Policy | None = None,
    watch: int | None = None,
) -> Result:
    """`start` is an old policy that fits `env`. It is a candidate as it is, continued, and shaken up."""
    trial, layout = settings.trial_steps, describe_env(env).layout
    layout.require_learnable(env.id)
    styles = styles_for(env, context.stream("styles"), context.threads)
    start = None if settings.search.fresh else start
    with one_torch_thread(), ExitStack() as stack:

        def candidate(name: str, style: Style, scouts: bool = False, start: Policy | None = None) -> PPO:
            rng, ppo = context.stream(name), styled(style, settings.ppo, layout.discrete)
            batch = stack.enter_context(closing(make_batch(env, ppo.envs, rng, context.threads)))
            collector = Collector(batch, rng)
            source = make_source(collector)
            if scouts:
                source = Scout(source, round(trial * _SCOUTING_SHARE), layout.observation_size, rng)
            return PPO(collector, source, ppo, settings.steps, rng, context.threads, start)

        heirs = {"shaken": styles.shaken, "continued": styles.continued} if start else {}
        candidates = [candidate(name, style, start=start) for name, style in heirs.items()]
        candidates += [
            candidate(f"restart {n}", styles.restarts[n % len(styles.restarts)])
            for n in range(settings.search.restarts)
        ]
        candidates += [candidate(f"scout {n}", styles.scout, True) for n in range(settings.search.scouts)]
        fresh = Lane(range(len(heirs), len(heirs) + settings.search.restarts), 0.25)
        lanes = [Lane([0], 0.5), fresh] if start else [fresh]  # the shaken policy is at its worst while noise is high
        race = Race(candidates, judge, trial, watch, lanes)
        curve = run_job(race, context)
        policy = start if start and judge(start).value >= judge(race.policy).value else race.policy
    return Result(policy, None, env, settings, curve, race.steps)
