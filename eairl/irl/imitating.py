"""The imitator: a clone, an adversarial learner, or the best of a race between them."""

from contextlib import ExitStack, closing
from dataclasses import dataclass, replace

import numpy as np

from eairl.envs import EnvRef, Layout, make_batch
from eairl.irl.adversary import Adversary
from eairl.irl.cloning import Cloning
from eairl.irl.discriminator import Discriminator
from eairl.irl.expert_rows import ExpertRows
from eairl.irl.settings import TrainSettings
from eairl.job import Context, Metrics, diverged, run_job
from eairl.rewards.network import NetworkReward
from eairl.rewards.traits import Standard
from eairl.rl.auditions import Audition
from eairl.rl.policy import Policy
from eairl.rl.ppo import PPO
from eairl.rl.race import Judgement, Race
from eairl.rl.rollout import Collector

_CLONING_PASSES, _FEWEST_CLONED_ROWS, _MOST_CLONED_ROWS = 100, 400_000, 2_000_000
_CLONE_NOISE, _CLONE_RATE = 0.2, 0.5  # a clone is only nudged
_GOOD_ENOUGH = 0.85  # the share of every trait at which imitation can stop
_RACED_SHARE = 1 / 3  # of `steps`


@dataclass(frozen=True)
class Imitation:
    policy: Policy
    curve: list[Metrics]
    env_steps: int
    adversary: Adversary


@dataclass(frozen=True)
class Imitator:
    discriminator: type[Discriminator]
    inputs: list[str]  # of its reward network
    env: EnvRef
    layout: Layout
    settings: TrainSettings
    context: Context

    def clone(self, expert: ExpertRows) -> Policy:
        rows = int(np.clip(_CLONING_PASSES * len(expert), _FEWEST_CLONED_ROWS, _MOST_CLONED_ROWS))
        short = self.settings.model_copy(update={"steps": min(self.settings.steps, rows)})
        cloning = Cloning(expert, None, self.layout, short, self.context.stream("clone"))
        run_job(cloning, Context(self.context.seed, self.context.threads))
        return cloning.policy

    def _learner(self, stack: ExitStack, expert: ExpertRows, start: Policy | None, steps: int) -> PPO:
        settings, context, name = self.settings, self.context, "cloned " * bool(start)
        rng, reward_rng, ppo = context.stream(f"{name}policy"), context.stream(f"{name}reward"), settings.ppo
        if start:
            ppo = ppo.model_copy(update={"initial_std": _CLONE_NOISE, "learning_rate": _CLONE_RATE * ppo.learning_rate})
        reward = NetworkReward(self.layout, settings.discriminator.hidden, self.inputs, reward_rng)
        paced = settings.model_copy(update={"steps": steps})
        adversary = Adversary(self.discriminator(reward, paced, reward_rng), expert, reward_rng)
        batch = stack.enter_context(closing(make_batch(self.env, ppo.envs, rng, context.threads)))
        return PPO(Collector(batch, rng), adversary, ppo, steps, rng, context.threads, start)

    def imitate(self, expert: ExpertRows) -> Imitation:
        """From one start, for all of `steps`."""
        clone = self.clone(expert) if self.settings.start == "clone" else None
        with ExitStack() as stack:
            learner = self._learner(stack, expert, clone, self.settings.steps)
            return _finished(learner, run_job(learner, self.context), learner.steps)

    def race(self, expert: ExpertRows, standard: Standard, clone: Policy) -> Imitation:
        """Neither start always wins: a poor clone is a trap. So the demonstrations' traits choose."""
        context = self.context
        audition = Audition(self.env, context.stream("audition"), context.threads, standard.limit)

        def judge(policy: Policy) -> Judgement:
            shares = [min(each.share, 1) for each in standard.kept(audition(policy), self.layout)] or [0]
            return Judgement(float(np.mean(shares)), final=min(shares) >= _GOOD_ENOUGH)

        steps = max(round(self.settings.steps * _RACED_SHARE), 1)
        with ExitStack() as stack:
            learners = [self._learner(stack, expert, start, steps) for start in (clone, None)]
            race = Race(learners, judge, max(steps // 3, 1), watch=max(steps // 6, 1))
            curve = run_job(race, context)
            found = _finished(learners[race.running[0]], curve, race.steps)
        return found if judge(found.policy).value > judge(clone).value else replace(found, policy=clone)


def _finished(learner: PPO, curve: list[Metrics], steps: int) -> Imitation:
    assert isinstance(learner.source, Adversary)
    if not learner.source.discriminator.reward.is_finite():
        raise diverged("the reward", steps)
    return Imitation(learner.policy, curve, steps, learner.source)


def discriminators_reward(adversary: Adversary, rng: np.random.Generator) -> NetworkReward:
    """As a finished run saves it."""
    reward, expert, history = adversary.discriminator.reward, adversary.expert, adversary.history
    rows = expert.sample(4096, rng).then(history.sample(4096, rng))
    reward.measure_sensitivity(reward.features(rows.observations, rows.actions))
    if adversary.absorbing and not (expert.terminated_share or history.terminated_share):
        # Where episodes can end after all, ending must not be a way out.
        reward.absorbing.fill_(reward(rows.observations, rows.actions).detach().min())
    return reward
