"""Whether demonstrations can be learned from in an environment."""

from eairl.demos.data import Demos
from eairl.envs import EnvInfo, Layout


def require_usable(demos: Demos, info: EnvInfo, env: str) -> None:
    Layout.of(demos.observation_space, demos.action_space).require_fit(info.layout, "these demonstrations", env)
