"""Learning a reward and a policy from demonstrations."""

from dataclasses import replace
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
from eairl.irl.imitating import Imitator, clone_of, discriminators_reward
from eairl.irl.inferring import with_inferred_actions
from eairl.irl.methods import DEFAULT_METHOD, find_method
from eairl.irl.settings import TrainSettings, train_settings
from eairl.job import Context, OnProgress, Result, run_job
from eairl.rewards.checking import Yardstick
from eairl.rewards.demonstrations import enough_of, env_of, plain_episodes
from eairl.rewards.fitting import allowed_inputs, learn_formula
from eairl.rewards.network import choose_inputs
from eairl.rewards.survey import gather_evidence
from eairl.rewards.traits import set_standard
from eairl.rl.auditions import Audition
from eairl.rl.networks import as_tensor, one_torch_thread
from eairl.rl.policy import Policy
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
    chosen, context, ref = (
        find_method(method),
        Context(seed, thread_count(threads), on_progress, checkpoint),
        env_of(demos, env),
    )
    resolved, (episodes, layout) = train_settings(ref, method, settings), plain_episodes(demos, ref)
    wants_formula, rng = resolved.formula.enabled and chosen.learns_reward, context.stream("demonstrations")
    if not (demos.actions_known or wants_formula):
        raise EairlError(f"These demonstrations have no actions, which {method} needs. Use --method {DEFAULT_METHOD}.")
    if chosen.discriminator is None:
        cloning = Cloning(ExpertRows(episodes, rng), ref, layout, resolved, context.stream("policy"))
        return Result(cloning.policy, None, ref, resolved, run_job(cloning, context), env_steps=0)

    # A formula's inputs limit the formula alone: the imitator does best when it sees everything.
    inputs = choose_inputs(layout, None if wants_formula else resolved.reward.inputs, chosen.reward_sees_actions)
    few = enough_of(episodes, rng)

    def clone(some: list[PlainEpisode]) -> Policy:
        return clone_of(ExpertRows(some, rng), layout, resolved, context)

    if not demos.actions_known:
        episodes = few = with_inferred_actions(few, clone, ref, layout, resolved.steps, context)
    evidence = gather_evidence(Trajectories.of(few), ref, layout, resolved.steps, context)
    standard = set_standard(evidence)
    if wants_formula:
        allowed = allowed_inputs(evidence.quantities, resolved.reward.inputs)
        failed = {id(episode) for episode in compress(few, ~evidence.kept)}
        episodes = [episode for episode in episodes if id(episode) not in failed]
    expert = ExpertRows(episodes, rng)
    imitator = Imitator(DISCRIMINATORS[chosen.discriminator], inputs, expert, ref, layout, resolved, context)
    imitation = imitator.race(standard, not wants_formula) if resolved.start == "best" else imitator.imitate()
    result = Result(imitation.policy, None, ref, resolved, imitation.curve, imitation.env_steps)
    if wants_formula:
        retraining = resolved.retraining
        mending = retraining.model_copy(update={"steps": min(resolved.formula.steps, resolved.steps)})
        checking = retraining.model_copy(update={"steps": min(retraining.steps, 2 * resolved.steps)})
        result = learn_formula(
            result, evidence, standard, allowed, mending, checking if resolved.formula.check else None, context
        )
        visited = Audition(ref, rng, context.threads, standard.limit)(result.policy).steps.observations
        result.curve[-1]["state_distance"] = expert.state_distance(as_tensor(visited), rng)
    elif chosen.learns_reward and imitation.adversary:
        result = replace(result, reward=discriminators_reward(imitation.adversary, rng))
    return replace(result, yardstick=Yardstick.of(result.reward, evidence, standard)) if result.reward else result
