"""From one demonstration to a checked reward, with default settings: how long it takes, and how well it imitates."""

import tempfile
from pathlib import Path

from benchmarks import experts
from benchmarks.arrival import Scorer
from benchmarks.measuring import Row, command, note, row, seconds
from pipeline.artifacts.runs import read_run

_SEEDS = (411, 412, 413)  # no tuning used these
_LEAST_SCORES = {experts.CHEETAH: 0.95, experts.ANT: 0.9, "Hopper-v5": 0.9, "Walker2d-v5": 0.9}
_EPISODES = 50  # a runner that falls once in twenty would otherwise score by luck


def measure(only: str = "") -> list[Row]:
    """On the tasks whose ids contain `only`."""
    return [each for env, least in _LEAST_SCORES.items() if only in env for each in _on(env, least)]


def _on(env: str, least: float) -> list[Row]:
    scorer = Scorer(env, _EPISODES)
    times, scores, verdicts, formulas, published = [], [], [], [], []
    for seed in _SEEDS:
        with tempfile.TemporaryDirectory() as scratch:
            demos, out = experts.demos(env, 1, seed), Path(scratch, "run")
            times.append(_train(demos, out, seed))
            run = read_run(out)
            assert run.assessment and run.assessment.verdict
            scores.append(scorer(run.policy()))
            verdicts.append(run.assessment.verdict.verdict)
            formulas.append(str(run.formula()))
            if env == experts.CHEETAH:
                published.append(_train(demos, Path(scratch, "eairl"), seed, "--method", "eairl", "--steps", 1_500_000))
        note(f"{env}, seed {seed}: {times[-1]:.0f} s, {scores[-1]:.3f}, {verdicts[-1]}, {formulas[-1]}")
    each_seed = zip(times, scores, verdicts, strict=True)
    rows = [
        row(
            f"`train` on one demonstration of {env} (expert {scorer.expert:,.0f}), by seed",
            "; ".join(f"{taken:.0f} s, {value:.2f}, {verdict}" for taken, value, verdict in each_seed),
            f"a score of {least}",
            min(scores) >= least,
            seconds=times,
            scores=scores,
            formulas=formulas,
        )
    ]
    if published:
        ratios = [ours / theirs for ours, theirs in zip(times, published, strict=True)]
        value = "; ".join(f"{ratio:.2f} of {theirs:.0f} s" for ratio, theirs in zip(ratios, published, strict=True))
        rows.append(row("That time, against 1.5M steps of `eairl`", value, "1", max(ratios) <= 1, seconds=published))
    return rows


def _train(demos: Path, out: Path, seed: int, *options: object) -> float:
    return seconds(lambda: command("train", demos, "--seed", seed, "--out", out, *options))
