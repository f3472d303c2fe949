"""Learning a reward and a policy from demonstrations."""

from contextlib import closing

from eairl.checkpoint import Checkpoint
from eairl.demos.data import Demos
from eairl.demos.fit import require_usable
from eairl.envs import EnvRef, describe_env, env_ref, make_batch
from eairl.errors import EairlError
from eairl.irl.adversary import Adversary
from eairl.irl.airl import AIRL
from eairl.irl.bc import Cloning
from eairl.irl.discriminator import Discriminator
from eairl.irl.eairl import EAIRL
from eairl.irl.expert_rows import ExpertRows
from eairl.irl.gail import GAIL
from eairl.irl.methods import DEFAULT_METHOD, find_method
from eairl.irl.saved_reward import reward_to_save
from eairl.irl.settings import TrainSettings, train_settings
from eairl.job import OnProgress, Result, diverged, run_job
from eairl.rewards.inputs import choose_inputs
from eairl.rewards.network import Reward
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
        if not chosen.learns_reward:
            return Result(ppo.policy, None, ref, resolved, curve, ppo.steps)
        saved, further_steps = reward_to_save(adversary, ref, reward_rng, threads)
    return Result(ppo.policy, saved, ref, resolved, curve, ppo.steps + further_steps)
