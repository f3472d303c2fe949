"""What became of each run that `params.yaml` names, and its score."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cached_property
from statistics import fmean
from typing import Literal

from eairl.envs import EnvRef
from eairl.evaluation import score
from eairl.irl.methods import find_method
from pipeline.artifacts.runs import Run
from pipeline.study import PlannedRun, PlannedTask, Study
from pipeline.study.expanding import Kind
from pipeline.study.freshness import Freshness
from pipeline.study.params import Count


@dataclass(frozen=True)
class Outcome:
    planned: PlannedRun
    status: Literal["done", "missing", "out of date"]
    run: Run | None = None  # only when done

    def metric(self, name: str) -> float | None:
        return getattr(self.run.metrics, name) if self.run else None


Measure = Callable[[Outcome], float | None]


@dataclass(frozen=True)
class Comparison:
    """The methods side by side in one environment: imitating in a task, or transferred to a target."""

    name: str
    task: PlannedTask
    env: EnvRef
    references: list[Outcome]  # the experts, or the target's true-reward policies
    outcomes: list[Outcome]
    main_count: Count  # the number of demonstrations that tables and curves show
    true_reward: bool
    extras: list[Outcome] = field(default_factory=list)  # a target's `extra_transfers`

    @property
    def is_transfer(self) -> bool:
        return self.name != self.task.name

    @property
    def methods(self) -> list[str]:
        return list(dict.fromkeys(str(outcome.planned.method) for outcome in self.outcomes))

    @property
    def main_outcomes(self) -> list[Outcome]:
        return [outcome for outcome in self.outcomes if outcome.planned.count == self.main_count]

    def of(self, method: str, count: Count | None = None, extra: str | None = None) -> list[Outcome]:
        """An outcome for each seed."""
        wanted = (method, count or self.main_count, extra)
        return [
            each
            for each in self.outcomes + self.extras
            if (each.planned.method, each.planned.count, each.planned.extra) == wanted
        ]

    @cached_property
    def random(self) -> float | None:
        return next(iter(known(metric("random_return_mean"), self.references + self.outcomes)), None)

    @cached_property
    def reference(self) -> float | None:
        """None until all of its runs are there: scores against some of them would change later."""
        if not self.references:
            shown = known(metric("demos_return_mean"), self.main_outcomes)
            return shown[0] if shown and not self.is_transfer else None
        returns = known(true_return, self.references)
        if len(returns) < len(self.references):
            return None
        return max(returns + known(demonstrator_return, self.references)) if self.is_transfer else fmean(returns)

    @property
    def reference_name(self) -> str:
        return "True-reward reference" if self.is_transfer else "Expert" if self.references else "Demonstrations"

    @property
    def scored(self) -> bool:
        """Only against a reference that beats random actions by more than luck: two standard errors of their mean."""
        if self.random is None or self.reference is None:
            return False
        runs = (outcome.run.metrics for outcome in self.references + self.outcomes if outcome.run)
        error = next((run.random_return_std / math.sqrt(run.episodes) for run in runs if run.random_return_std), 0.0)
        return self.reference > self.random + 2 * error

    def score_of(self, return_mean: float | None) -> float | None:
        if return_mean is None or self.random is None or self.reference is None or not self.scored:
            return None
        return score(return_mean, self.random, self.reference)

    def score(self, outcome: Outcome) -> float | None:
        return self.score_of(true_return(outcome))


@dataclass(frozen=True)
class Results:
    study: Study
    imitation: list[Comparison]
    transfer: list[Comparison]

    @property
    def outcomes(self) -> list[Outcome]:
        comparisons = self.imitation + self.transfer
        return [outcome for each in comparisons for outcome in each.references + each.outcomes + each.extras]

    @property
    def unfinished(self) -> list[Outcome]:
        return [outcome for outcome in self.outcomes if outcome.run is None]

    def learns_reward(self, method: str) -> bool:
        return find_method(self.study.methods[method]).learns_reward

    def place(self, method: str) -> int:
        return list(self.study.methods).index(method)

    def folder(self, outcome: Outcome) -> str:
        return outcome.planned.folder.relative_to(self.study.root).as_posix()


def metric(name: str) -> Measure:
    return lambda outcome: outcome.metric(name)


true_return, unchanged_return = metric("return_mean"), metric("unchanged_return_mean")
demonstrator_return = metric("demonstrator_return_mean")


def known(measure: Measure, outcomes: Iterable[Outcome]) -> list[float]:
    return [value for value in map(measure, outcomes) if value is not None]


def read_results(study: Study) -> Results:
    main_count = study.params.main_count
    freshness = Freshness(study)

    def outcome(planned: PlannedRun) -> Outcome:
        run = planned.read()
        if run is None:
            return Outcome(planned, "missing")
        return Outcome(planned, "out of date") if freshness.is_stale(planned.folder) else Outcome(planned, "done", run)

    def outcomes(kind: Kind, **fields: str) -> list[Outcome]:
        return list(map(outcome, study.select(kind, **fields)))

    imitation = [
        Comparison(
            name,
            task,
            task.env,
            outcomes("expert", task=name),
            outcomes("train", task=name),
            main_count,
            task.true_reward,
        )
        for name, task in study.tasks.items()
    ]
    transfer = [
        Comparison(
            name,
            target.task,
            target.env,
            outcomes("reference", target=name),
            outcomes("transfer", target=name),
            main_count,
            target.true_reward,
            outcomes("extra_transfer", target=name),
        )
        for name, target in study.targets.items()
    ]
    return Results(study, imitation, transfer)
