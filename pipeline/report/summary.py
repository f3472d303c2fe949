"""The report's numbers at full precision, for programs."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from typing import Any

from pipeline.commands.inspecting import describe_reward
from pipeline.report.learned_rewards import EpicDistances
from pipeline.report.outcomes import Comparison, Measure, Outcome, Results, known, metric, true_return, unchanged_return
from pipeline.report.pairs import over_pairs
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
        "pairs": [asdict(row) | {"mean": row.mean, "worst": row.worst} for row in over_pairs(results)],
        "missing": {results.folder(outcome): outcome.status for outcome in results.unfinished},
    }


def _across(results: Results, comparisons: Sequence[Comparison]) -> dict[str, Any]:
    estimates = {method: across_tasks(comparisons, method) for method in results.study.methods}
    return {method: asdict(estimate) if estimate else None for method, estimate in estimates.items()}


def _comparison(results: Results, comparison: Comparison, epic: EpicDistances) -> dict[str, Any]:
    measures: dict[str, Measure] = {"return": true_return, "score": comparison.score, "success": metric("success")}
    if comparison.is_transfer:
        measures["unchanged_return"] = unchanged_return
        measures["unchanged_score"] = lambda outcome: comparison.score_of(unchanged_return(outcome))
    else:
        measures["epic"] = epic.of

    def seed(outcome: Outcome) -> dict[str, Any]:
        return {
            "status": outcome.status,
            **{name: measure(outcome) for name, measure in measures.items()},
            **(describe_reward(outcome.run) if outcome.run else {"reward_inputs": None}),
            "metrics": outcome.run.metrics.model_dump(exclude={"format"}) if outcome.run else None,
        }

    def row(outcomes: Sequence[Outcome]) -> dict[str, Any]:
        values = {name: known(measure, outcomes) for name, measure in measures.items()}
        means = {name: asdict(mean(seeds)) if seeds else None for name, seeds in values.items()}
        return {**means, "seeds": {outcome.planned.seed: seed(outcome) for outcome in outcomes}}

    def methods(extra: str | None) -> dict[str, Any]:
        counts = results.study.params.demonstrations
        rows = {
            method: {count: row(seeds) for count in counts if (seeds := comparison.of(method, count, extra))}
            for method in comparison.methods
        }
        return {method: by_count for method, by_count in rows.items() if by_count}

    return {
        "env": comparison.env.model_dump(mode="json", exclude_defaults=True),
        "random": comparison.random,
        "reference": comparison.reference,
        "reference_seeds": {outcome.planned.seed: true_return(outcome) for outcome in comparison.references},
        "methods": methods(None),
        "extra_transfers": {
            extra: methods(extra) for extra in results.study.params.extra_transfers if comparison.extras
        },
    }
