"""Learning a reward and a policy from demonstrations."""

from contextlib import closing

import numpy as np

from eairl.checkpoint import Checkpoint
from eairl.defaults import train_settings
from eairl.demos.data import Demos
from eairl.demos.fit import require_usable
from eairl.envs import EnvRef, describe_env, env_ref, make_batch
from eairl.errors import EairlError
from eairl.irl.adversary import Adversary
from eairl.irl.airl import AIRL
from eairl.irl.bc import Cloning
from eairl.irl.discriminator import Discriminator, absorbing_logit
from eairl.irl.eairl import EAIRL
from eairl.irl.expert_rows import ExpertRows
from eairl.irl.gail import GAIL
from eairl.irl.history import SNIPPET
from eairl.irl.methods import DEFAULT_METHOD, find_method
from eairl.irl.portable import fit_portable_reward
from eairl.irl.reward import Reward, choose_inputs
from eairl.irl.settings import TrainSettings
from eairl.job import OnProgress, Result, diverged, run_job
from eairl.rl.networks import one_torch_thread
from eairl.rl.ppo import PPO
from eairl.rl.rollout import Collector
from eairl.seeds import stream
from eairl.settings import Overrides
from eairl.threads import thread_count

DISCRIMINATORS: dict[str, type[Discriminator]] = {"eairl": EAIRL, "airl": AIRL, "gail": GAIL}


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
    chosen, env, threads = find_method(method), env or demos.env, thread_count(threads)
    if env is None:
        raise EairlError("The demonstrations do not name their environment. Give it, as --env or env=.")
    ref = env_ref(env)
    resolved, info = train_settings(ref, method, settings), describe_env(ref)
    require_usable(demos, info, ref.id)
    rng, reward_rng = stream(seed, "policy"), stream(seed, "reward")
    with one_torch_thread():
        expert = ExpertRows(demos, info.layout, reward_rng)
        if chosen.discriminator is None:
            cloning = Cloning(expert, ref, info.layout, resolved, rng)
            return Result(cloning.policy, None, ref, resolved, run_job(cloning, on_progress, checkpoint), env_steps=0)

        inputs = choose_inputs(info.layout, resolved.reward.inputs, chosen.reward_sees_actions)
        reward = Reward(info.layout, resolved.discriminator.hidden, inputs, reward_rng)
        adversary = Adversary(DISCRIMINATORS[chosen.discriminator](reward, resolved, reward_rng), expert, reward_rng)
        with closing(make_batch(ref, resolved.ppo.envs, rng, threads)) as batch:
            ppo = PPO(Collector(batch, rng), adversary, resolved.ppo, resolved.steps, rng, threads)
            curve = run_job(ppo, on_progress, checkpoint)
        if not reward.is_finite():
            raise diverged("the reward", ppo.steps)
        learned = _reward_to_save(adversary, resolved, reward_rng) if chosen.learns_reward else None
    return Result(ppo.policy, learned, ref, resolved, curve, ppo.steps)


def _reward_to_save(adversary: Adversary, settings: TrainSettings, rng: np.random.Generator) -> Reward:
    reward, history = adversary.discriminator.reward, adversary.history
    expert = adversary.expert.snippets(2048, SNIPPET, rng)
    if settings.portable.enabled:
        # Unless the user names them, no actions: they mostly tell a steady expert from a policy that still explores.
        inputs = reward.inputs if settings.reward.inputs else reward.layout.observation_names
        reward = fit_portable_reward(expert, history.rows, reward.layout, inputs, settings.portable, rng)
    rows = expert.then(history.sample(expert.rows, rng))
    features = reward.features(rows.observations, rows.actions)
    reward.measure_sensitivity(features)
    if settings.reward.absorbing:
        values, ends = (
            reward.of_features(features).detach(),
            (adversary.expert.terminated_share, history.terminated_share),
        )
        if not any(ends):
            reward.absorbing.fill_(values.min())  # where episodes can end after all, ending must not be a way out
        elif settings.portable.enabled:
            reward.absorbing.fill_(values.mean() + absorbing_logit(*ends))
    return reward
