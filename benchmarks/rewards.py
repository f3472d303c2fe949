"""The tables of docs/results.md that `make paper` does not give. Scores, not timings, so any machine will do.

Finished runs are kept in benchmarks/out/rewards, so a stopped study carries on. Delete that folder to start afresh.
"""

import argparse
import statistics
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import eairl
from benchmarks.measuring import OUT, note
from eairl.evaluation import score
from eairl.threads import thread_count
from pipeline import commands
from pipeline.artifacts.runs import read_run

Settings = dict[str, Any]
SEEDS = (21, 22, 23)  # no tuning used these, or any above


@dataclass(frozen=True)
class Pair:
    name: str
    source: str
    target: str
    world: Settings = field(default_factory=dict)
    budget: Settings = field(default_factory=dict)  # of the expert, the references and the transfers alike
    train: Settings = field(default_factory=dict)

    def folder(self, *parts: str) -> Path:
        return OUT.joinpath("rewards", self.name, *parts)


@dataclass(frozen=True)
class Trial:
    pair: Pair
    label: str = "eairl_plus"
    method: str = "eairl_plus"
    train: Settings = field(default_factory=dict)
    transfer: Settings = field(default_factory=dict)
    seeds: tuple[int, ...] = SEEDS
    retrain: bool = False  # transfer into the source environment
    experts: int = 1  # who share the 20 demonstrations

    @property
    def expert_folders(self) -> list[Path]:
        return [self.pair.folder("expert", str(seed)) for seed in SEEDS[: self.experts]]

    @property
    def demos(self) -> Path:
        return self.pair.folder("demos", str(self.experts))

    def trained(self, seed: int) -> Path:
        changes = [f"{key}={value}" for key, value in self.train.items()]
        return self.pair.folder("train", "-".join([self.method, f"experts={self.experts}", *changes, str(seed)]))

    def transferred(self, seed: int) -> Path:
        changes = [f"{key}={value}" for key, value in self.transfer.items()]
        return self.pair.folder(
            "retrain" if self.retrain else "transfer", "-".join([self.trained(seed).name, *changes])
        )


ANT = Pair("ant", "eairl/Ant-v0", "eairl/DisabledAnt-v0")
MAZE = Pair("maze", "eairl/PointMazeRight-v0", "eairl/PointMazeLeft-v0")
PENDULUM = Pair("pendulum", "Pendulum-v1", "eairl/HeavyPendulum-v0")
CHEETAH = Pair("cheetah", "HalfCheetah-v5", "eairl/DisabledHalfCheetah-v0")
CIRCLING = Pair("circling", "eairl/CirclingAnt-v1", "eairl/DisabledCirclingAnt-v1")
_SHORT = {"steps": 600_000}
REACHER = Pair("reacher", "Reacher-v5", "Reacher-v5", {"world.length.joint1": 1.3, "world.motor": 0.5}, _SHORT, _SHORT)
_MILLION = {"steps": 1_000_000}
WALKER = Pair("walker", "Walker2d-v5", "Walker2d-v5", {"world.motor.*left*": 0.2}, _MILLION, _MILLION)
SHORT_ANT = replace(ANT, name="short-ant", budget=_SHORT | {"search.restarts": 1}, train=_SHORT)


def _ablations(
    pair: Pair, switched_off: tuple[str, ...], empowerment: tuple[tuple[str, float], ...]
) -> Iterator[Trial]:
    one = Trial(pair, seeds=SEEDS[:1])
    yield one
    yield replace(one, label="no portable reward (`eairl`)", method="eairl")
    yield replace(one, label="no empowerment (`airl_sa` with it)", method="airl_sa", train={"portable.enabled": True})
    yield replace(one, label="no sparsity", train={"portable.sparsity": 0, "portable.least_share": 0})
    for key in switched_off:
        yield replace(one, label=f"`{key}` off", train={f"portable.{key}": 0})
    for shaping, weight in empowerment:
        train = {"empowerment.shaping": shaping, "empowerment.weight": weight}
        yield replace(one, label=f"`{shaping}` shaping, λ_I {weight}", train=train)


_EMPOWERMENT = (("potential", 0), ("potential", 1), ("next_state", 0), ("next_state", 0.001), ("next_state", 1))
_PUBLISHED = ("eairl", "airl_s", "airl_sa", "gail")
STUDIES = {
    "transfer": [Trial(MAZE, seeds=tuple(range(21, 31))), Trial(CIRCLING)],
    "retraining": [Trial(pair, retrain=True) for pair in (PENDULUM, MAZE, ANT, CHEETAH, CIRCLING)],
    "published": [Trial(CIRCLING, method, method) for method in _PUBLISHED],
    "best-chance": [
        Trial(pair, method, method, {"steps": quarter_of_default}, experts=3)
        for pair, quarter_of_default in ((MAZE, 50_000), (ANT, 500_000))
        for method in ("eairl", "airl_s")
    ],
    "unseen": [Trial(pair, seeds=SEEDS[:1]) for pair in (REACHER, WALKER)],
    "ablation": [
        *_ablations(MAZE, ("progress_share", "wandering_share", "opening_share"), _EMPOWERMENT),
        Trial(MAZE, "no scouts", transfer={"search.scouts": 0}, seeds=SEEDS[:1]),
        *_ablations(
            SHORT_ANT, ("charge_for_directness", "bending", "effort"), (("potential", 1), ("next_state", 0.001))
        ),
        Trial(CIRCLING, "`own_frame` off", train={"portable.own_frame": False}, seeds=SEEDS[:1]),
    ],
}


def _run(command: str, arguments: dict[str, Any]) -> None:
    if not arguments["out"].exists():
        getattr(commands, command)(**arguments, threads=1)
        note(str(arguments["out"].relative_to(OUT)))


def _phases(trials: list[Trial]) -> list[list[tuple[str, dict[str, Any]]]]:
    """Commands and their arguments. Those of a phase need only earlier phases."""
    experts, records, trains, references, transfers = [], [], [], [], []
    for trial in trials:
        pair = trial.pair
        changed = pair.budget | pair.world
        for seed, out in zip(SEEDS, trial.expert_folders, strict=False):
            experts.append(("expert", dict(env=pair.source, out=out, settings=pair.budget, seed=seed)))
        records.append(("record", dict(experts=trial.expert_folders, out=trial.demos)))
        for seed in () if trial.retrain else SEEDS:
            out = pair.folder("reference", str(seed))
            references.append(("expert", dict(env=pair.target, out=out, settings=changed, seed=seed)))
        for seed in trial.seeds:
            run, settings = trial.trained(seed), pair.train | trial.train
            trains.append(
                ("train", dict(demos=trial.demos, out=run, method=trial.method, settings=settings, seed=seed))
            )
            env, settings = (pair.source, pair.budget) if trial.retrain else (pair.target, changed | trial.transfer)
            transfers.append(
                ("transfer", dict(run=run, out=trial.transferred(seed), env=env, settings=settings, seed=seed))
            )
    return [
        list({job[1]["out"]: job for job in phase}.values())
        for phase in (experts, records, trains, references + transfers)
    ]


def _row(trial: Trial) -> str:
    pair, experts = trial.pair, [read_run(folder).metrics for folder in trial.expert_folders]
    references = experts if trial.retrain else [read_run(pair.folder("reference", str(s))).metrics for s in SEEDS]
    best, random = max(reference.return_mean for reference in references), references[0].random_return_mean
    trained = [read_run(trial.trained(seed)) for seed in trial.seeds]
    moved = [read_run(trial.transferred(seed)).metrics for seed in trial.seeds]
    scores = [score(metrics.return_mean, random, best) for metrics in moved]
    expert = statistics.mean(metrics.return_mean for metrics in experts)
    imitation = [score(run.metrics.return_mean, experts[0].random_return_mean, expert) for run in trained]
    inputs = [eairl.Reward.load(run.folder).inputs if run.has_reward else () for run in trained]
    cells = [
        pair.name,
        "retrained" if trial.retrain else trial.label,
        f"{statistics.mean(scores):.3f}",
        ", ".join(f"{value:.2f}" for value in scores),
        ", ".join(f"{metrics.return_mean:.4g}" for metrics in moved),
        ", ".join(f"{reference.return_mean:.4g}" for reference in references),
        f"{random:.4g}",
        f"{statistics.mean(score(metrics.unchanged_return_mean, random, best) for metrics in moved):.2f}",
        f"{statistics.mean(imitation):.2f}",
        "; ".join(dict.fromkeys(" ".join(names) if len(names) < 6 else f"{len(names)} inputs" for names in inputs)),
    ]
    return f"| {' | '.join(cells)} |"


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.rewards", description=__doc__)
    parser.add_argument("studies", nargs="+", choices=STUDIES)
    parser.add_argument("--pair", action="append", help="Only this pair, such as maze.")
    arguments = parser.parse_args()
    trials = [trial for study in arguments.studies for trial in STUDIES[study]]
    trials = [trial for trial in trials if not arguments.pair or trial.pair.name in arguments.pair]
    with ProcessPoolExecutor(thread_count()) as pool:
        for phase in _phases(trials):
            list(pool.map(_run, *zip(*phase, strict=True)))
    columns = "Pair,Method,Score,By seed,Returns,References,Random,Policy unchanged,Imitation,Inputs".split(",")  # noqa: SIM905
    print(f"| {' | '.join(columns)} |", "|---" * len(columns) + "|", *map(_row, trials), sep="\n")


if __name__ == "__main__":
    main()
