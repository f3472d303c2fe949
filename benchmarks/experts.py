"""Experts and their demonstrations, made on first use and kept until their folder is deleted."""

from pathlib import Path

from benchmarks.measuring import OUT, command, note

CHEETAH, ANT = "HalfCheetah-v5", "eairl/Ant-v0"
_SEED = 461  # no tuning used it

# Where only speed is measured, a short training will do.
_SHORT = {
    "Pendulum-v1": 65_536,
    "Swimmer-v5": 65_536,
    "Ant-v5": 16_384,
    "Acrobot-v1": 8_192,
}


def expert(env: str) -> Path:
    run = _folder(env) / "expert"
    if not run.exists():
        note(f"Training an expert on {env}, once")
        command("expert", env, "--out", run, "--seed", _SEED, *(["--steps", _SHORT[env]] if env in _SHORT else []))
    return run


def demos(env: str, episodes: int = 20, seed: int = 0) -> Path:
    dataset = _folder(env) / f"demos-{episodes}-seed{seed}"
    if not dataset.exists():
        command("record", expert(env), "--episodes", episodes, "--seed", seed, "--out", dataset)
    return dataset


def _folder(env: str) -> Path:
    return OUT / "experts" / env.replace("/", "-")
