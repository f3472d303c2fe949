"""The report's numbers at full precision, for programs."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from typing import Any

from pipeline.report.learned_rewards import EpicDistances
from pipeline.report.outcomes import Comparison, Measure, Outcome, Results, known, true_return, unchanged_return
from pipeline.report.statistics import mean
from pipeline.report.tables import across_tasks

SUMMARY_FORMAT = 1


def summarise(results: Results, epic: Mapping[str, EpicDistances]) -> dict[str, Any]:
    parts = {"imitation": results.imitation, "transfer": results.transfer}
    return {
        "format": SUMMARY_FORMAT,
        **{
            part: {each.name: _comparison(results, each, epic.get(each.name, EpicDistances())) for each in comparisons}
            for part, comparisons in parts.items()
        },
        "interquartile_mean": {part: _across(results, comparisons) for part, comparisons in parts.items()},
        "missing": {results.folder(outcome): outcome.status for outcome in results.unfinished},
    }


def _across(results: Results, comparisons: Sequence[Comparison]) -> dict[str, Any]:
    estimates = {method: across_tasks(comparisons, method) for method in results.study.methods}
    return {method: asdict(estimate) if estimate else None for method, estimate in estimates.items()}


def _comparison(results: Results, comparison: Comparison, epic: EpicDistances) -> dict[str, Any]:
    measures: dict[str, Measure] = {"return": true_return, "score": comparison.score}
    if comparison.is_transfer:
        measures["unchanged_return"] = unchanged_return
        measures["unchanged_score"] = lambda outcome: comparison.score_of(unchanged_return(outcome))
    else:
        measures["epic"] = epic.of

    def seed(outcome: Outcome) -> dict[str, Any]:
        return {
            "status": outcome.status,
            **{name: measure(outcome) for name, measure in measures.items()},
            "reward_inputs": outcome.run.description.reward_inputs if outcome.run else None,
            "metrics": outcome.run.metrics.model_dump(exclude={"format"}) if outcome.run else None,
        }

    def row(outcomes: Sequence[Outcome]) -> dict[str, Any]:
        values = {name: known(measure, outcomes) for name, measure in measures.items()}
        means = {name: asdict(mean(seeds)) if seeds else None for name, seeds in values.items()}
        return {**means, "seeds": {outcome.planned.seed: seed(outcome) for outcome in outcomes}}

    counts = results.study.params.demonstrations
    return {
        "env": comparison.env.model_dump(mode="json", exclude_defaults=True),
        "random": comparison.random,
        "reference": comparison.reference,
        "reference_seeds": {outcome.planned.seed: true_return(outcome) for outcome in comparison.references},
        "methods": {
            method: {count: row(comparison.of(method, count)) for count in counts} for method in comparison.methods
        },
    }
