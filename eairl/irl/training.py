"""Learning a reward and a policy from demonstrations."""

from dataclasses import replace
from functools import cache
from itertools import compress

from eairl.checkpoint import Checkpoint
from eairl.demos.data import Demos
from eairl.envs import EnvRef
from eairl.errors import EairlError
from eairl.irl.airl import AIRL
from eairl.irl.cloning import Cloning
from eairl.irl.discriminator import Discriminator
from eairl.irl.eairl import EAIRL
from eairl.irl.expert_rows import ExpertRows
from eairl.irl.gail import GAIL
from eairl.irl.imitating import Imitator, discriminators_reward
from eairl.irl.inferring import with_inferred_actions
from eairl.irl.methods import DEFAULT_METHOD, find_method
from eairl.irl.settings import TrainSettings, train_settings
from eairl.job import Context, OnProgress, Result, run_job
from eairl.rewards.challenge import LOST
from eairl.rewards.checking import Yardstick
from eairl.rewards.demonstrations import enough_of, env_of, plain_episodes
from eairl.rewards.drafting import allowed_inputs, draft_formula
from eairl.rewards.evidence import Evidence
from eairl.rewards.fitting import Fitting
from eairl.rewards.network import choose_inputs
from eairl.rewards.survey import gather_evidence
from eairl.rewards.traits import Standard, set_standard
from eairl.rl.networks import as_tensor, one_torch_thread
from eairl.rl.trajectories import PlainEpisode, Trajectories
from eairl.settings import Overrides
from eairl.threads import thread_count

DISCRIMINATORS: dict[str, type[Discriminator]] = {"eairl": EAIRL, "airl": AIRL, "gail": GAIL}


@one_torch_thread()
def train(
    demos: Demos,
    method: str = DEFAULT_METHOD,
    env: str | EnvRef | None = None,
    settings: Overrides | TrainSettings | None = None,
    *,
    seed: int = 0,
    threads: int | None = None,
    on_progress: OnProgress | None = None,
    checkpoint: Checkpoint | None = None,
) -> Result:
    """Imitate `demos` in `env`, by default their own. `settings` override the task's and the method's defaults."""
    chosen, ref = find_method(method), env_of(demos, env)
    resolved, context = (
        train_settings(ref, method, settings),
        Context(seed, thread_count(threads), on_progress, checkpoint),
    )
    wants_formula = resolved.formula.enabled and chosen.learns_reward
    if not (demos.actions_known or wants_formula):
        raise EairlError(f"These demonstrations have no actions, which {method} needs. Use --method {DEFAULT_METHOD}.")
    episodes, layout = plain_episodes(demos, ref)
    if chosen.discriminator is None:
        cloning = Cloning(ExpertRows(episodes, context.stream("rows")), ref, layout, resolved, context.stream("policy"))
        return Result(cloning.policy, None, ref, resolved, run_job(cloning, context), env_steps=0)
    # A formula's inputs limit the formula alone: the imitator does best when it sees everything.
    inputs = choose_inputs(layout, None if wants_formula else resolved.reward.inputs, chosen.reward_sees_actions)
    imitator = Imitator(DISCRIMINATORS[chosen.discriminator], inputs, ref, layout, resolved, context)
    if wants_formula:
        return _with_formula(imitator, episodes, demos.actions_known)
    return _as_published(imitator, episodes, chosen.learns_reward)


def _as_published(imitator: Imitator, episodes: list[PlainEpisode], saves_reward: bool) -> Result:
    settings, context = imitator.settings, imitator.context
    rng = context.stream("demonstrations")

    @cache
    def survey() -> tuple[Evidence, Standard]:
        evidence = gather_evidence(
            Trajectories.of(enough_of(episodes, rng)), imitator.env, imitator.layout, settings.steps, context
        )
        return evidence, set_standard(evidence)

    expert = ExpertRows(episodes, context.stream("rows"))
    found = (
        imitator.race(expert, survey()[1], imitator.clone(expert))
        if settings.start == "best"
        else imitator.imitate(expert)
    )
    result = Result(found.policy, None, imitator.env, settings, found.curve, found.env_steps)
    if not saves_reward:
        return result
    reward = discriminators_reward(found.adversary, rng)
    return replace(result, reward=reward, yardstick=Yardstick.of(reward, *survey()))


def _with_formula(imitator: Imitator, episodes: list[PlainEpisode], actions_known: bool) -> Result:
    env, layout, settings, context = imitator.env, imitator.layout, imitator.settings, imitator.context
    rng = context.stream("demonstrations")
    few = enough_of(episodes, rng)
    if not actions_known:
        episodes = few = with_inferred_actions(
            few, lambda some: imitator.clone(ExpertRows(some, rng)), env, layout, settings.steps, context
        )
    formula = settings.formula
    options = formula.model_dump(include={"learned_terms", "drop_failures"})
    evidence = gather_evidence(Trajectories.of(few), env, layout, settings.steps, context, **options)
    standard, allowed = set_standard(evidence), allowed_inputs(evidence.quantities, settings.reward.inputs)
    draft = draft_formula(evidence, standard, allowed, formula.learned_terms)
    failed = {id(episode) for episode in compress(few, ~evidence.kept)}
    expert = ExpertRows([episode for episode in episodes if id(episode) not in failed], rng)

    bout = settings.retraining.lasting(min(formula.steps, settings.steps))
    fitting, clone = Fitting(draft, standard, bout, settings.steps, formula.mend, context), None
    if settings.start == "best":  # practice on the formula is the quickest way to imitate, wherever it works
        fitting.mend(clone := imitator.clone(expert))
    if clone is None or fitting.least(fitting.best) < LOST:
        found = imitator.race(expert, standard, clone) if clone else imitator.imitate(expert)
        fitting.log(found.curve, found.env_steps)
        if clone is None or fitting.least(found.policy) > fitting.least(fitting.challenger):
            fitting.mend(found.policy)
    checking = settings.retraining.lasting(min(settings.retraining.steps, 2 * settings.steps))
    result = replace(fitting.finish(checking if formula.check else None), settings=settings)
    visited = fitting.played[result.policy].steps.observations
    result.curve[-1]["state_distance"] = expert.state_distance(as_tensor(visited), rng)
    return result
