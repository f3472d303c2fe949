"""Finding the policy that a fixed reward asks for: PPO, with restarts compared by that same reward."""

from collections.abc import Callable
from contextlib import ExitStack, closing

from eairl.checkpoint import Checkpoint
from eairl.envs import EnvRef, make_batch
from eairl.job import Metrics, OnProgress, Result, run_job
from eairl.rl.networks import one_torch_thread
from eairl.rl.policy import Policy
from eairl.rl.ppo import PPO
from eairl.rl.reward_source import RewardSource
from eairl.rl.rollout import Collector
from eairl.rl.scout import Scout
from eairl.rl.settings import RLSettings
from eairl.seeds import stream
from eairl.threads import thread_count

SCOUTING_SHARE = 0.6  # of a trial; candidates are compared over its last quarter


class Search:
    """Each candidate trains for a trial. The one that earns most then trains to the end."""

    saved = ("candidates", "earnings")

    def __init__(self, candidates: tuple[PPO, ...], trial: float) -> None:
        self.candidates = candidates
        first = candidates[0]
        self.trial_steps = max(1, round(trial * first.total_steps / first.round_steps)) * first.round_steps
        self.total_steps = first.total_steps + (len(candidates) - 1) * self.trial_steps
        self.earnings = [0.0] * len(candidates)  # over the last quarter of each trial

    @property
    def steps(self) -> int:
        return sum(candidate.steps for candidate in self.candidates)

    @property
    def policy(self) -> Policy:
        return self.candidates[self._current()].policy

    def _current(self) -> int:
        untried = (index for index, candidate in enumerate(self.candidates) if candidate.steps < self.trial_steps)
        return next(untried, self.earnings.index(max(self.earnings)))

    def advance(self) -> Metrics:
        index = self._current()
        candidate = self.candidates[index]
        metrics = candidate.advance()
        if 0.75 * self.trial_steps < candidate.steps <= self.trial_steps:
            self.earnings[index] += candidate.earning
        return metrics

    def settle(self) -> None:
        for candidate in self.candidates:
            candidate.settle()


def optimise(
    env: EnvRef,
    make_source: Callable[[Collector], RewardSource],
    settings: RLSettings,
    seed: int,
    threads: int | None,
    on_progress: OnProgress | None,
    checkpoint: Checkpoint | None,
) -> Result:
    threads = thread_count(threads)
    with one_torch_thread(), ExitStack() as stack:

        def candidate(number: int) -> PPO:
            rng = stream(seed, f"candidate {number}")
            batch = stack.enter_context(closing(make_batch(env, settings.ppo.envs, rng, threads)))
            collector = Collector(batch, rng)
            source = make_source(collector)
            if number >= settings.search.restarts:
                scouting_steps = round(settings.search.trial * settings.steps * SCOUTING_SHARE)
                source = Scout(source, scouting_steps, batch.layout.observation_size, rng)
            return PPO(collector, source, settings.ppo, settings.steps, rng, threads)

        search = Search(
            tuple(map(candidate, range(settings.search.restarts + settings.search.scouts))), settings.search.trial
        )
        curve = run_job(search, on_progress, checkpoint)
    return Result(search.policy, None, env, settings, curve, search.steps)
