"""The report's tables."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from itertools import product
from statistics import fmean

from pipeline.report import cells
from pipeline.report.cells import NOT_APPLICABLE, amount, fraction
from pipeline.report.document import Cell, ReportTable
from pipeline.report.learned_rewards import EpicDistances
from pipeline.report.outcomes import Comparison, Measure, Outcome, Results, known, metric, true_return, unchanged_return
from pipeline.report.plots import main_measure
from pipeline.report.published import Published, find_published
from pipeline.report.statistics import Estimate, interquartile_mean, mean
from pipeline.study.params import Count

Variant = tuple[str, str | None]
"""A method, and which of the `extra_transfers` if any."""

Column = Callable[[Variant], Cell]

_MOST_COLUMNS = 6
_UNCHANGED = "(policy unchanged)"
_WITHOUT_TRUE_REWARD = {
    "State distance": "state_distance",
    "Discriminator accuracy": "discriminator_accuracy",
    "Policy entropy": "policy_entropy",
    "Episode length": "length_mean",
}


def overview(results: Results, comparisons: Sequence[Comparison]) -> ReportTable:
    """A column for each task or target, and a row for each method; the other way round where that is narrower."""
    is_transfer = comparisons[0].is_transfer
    methods = [method for method in results.study.methods if any(method in each.methods for each in comparisons)]
    rows = [
        [Cell("Random"), *(cells.scored(each, each.random) for each in comparisons)],
        [Cell(comparisons[0].reference_name if is_transfer else "Expert"), *map(_reference, comparisons)],
    ]
    across = [NOT_APPLICABLE] * 2
    variants = dict.fromkeys(variant for each in comparisons for variant in _variants(results, each))
    ordered = sorted(variants, key=lambda variant: results.place(variant[0]))
    shown = [(*variant, _name(results, comparisons[0], variant), true_return) for variant in ordered]
    if is_transfer:
        shown += [(m, None, Cell(m, _UNCHANGED), unchanged_return) for m in methods if results.learns_reward(m)]
    for method, extra, name, measure in shown:
        rows.append([name, *(cells.mean_scored(each, each.of(method, extra=extra), measure) for each in comparisons)])
        estimate = across_tasks(comparisons, method, measure, extra)
        across.append(Cell(fraction(estimate.value), cells.interval(estimate)) if estimate else NOT_APPLICABLE)
    for column in range(1, len(comparisons) + 1):
        _mark_best(rows[2:], column)
    header = ["Method", *(each.name for each in comparisons)]
    if len(comparisons) == 1:
        return ReportTable(header, rows)
    header, rows = [*header, "Interquartile mean"], [[*row, cell] for row, cell in zip(rows, across, strict=True)]
    if len(comparisons) <= max(_MOST_COLUMNS, len(rows)):
        return ReportTable(header, rows)
    names, *turned = zip(*rows, strict=True)
    return ReportTable(
        ["Target" if is_transfer else "Task", *(f"{name.text} {name.detail}".strip() for name in names)],
        [[Cell(title), *row] for title, row in zip(header[1:], turned, strict=True)],
    )


def across_tasks(
    comparisons: Sequence[Comparison], method: str, measure: Measure = true_return, extra: str | None = None
) -> Estimate | None:
    """The interquartile mean score, if the method has every seed everywhere that scores can be had."""
    by_task = []
    for each in comparisons:
        complete = all(outcome.run for outcome in each.references + each.of(method, extra=extra))
        if complete and not each.scored:
            continue
        scores = [each.score_of(measure(outcome)) for outcome in each.of(method, extra=extra)]
        if not scores or None in scores:
            return None
        by_task.append([score for score in scores if score is not None])
    return interquartile_mean(by_task) if by_task else None


def by_seed(results: Results, comparison: Comparison) -> ReportTable:
    """The mean, its interval, every seed and the published figure."""
    _, measure = main_measure(comparison)

    def spread(outcomes: Sequence[Outcome]) -> Cell:
        values = known(measure, outcomes)
        return Cell(cells.interval(mean(values), comparison.scored)) if len(values) > 1 else NOT_APPLICABLE

    columns = {
        "Mean": _over_seeds(comparison, partial(_mean, comparison)),
        "95% interval": _over_seeds(comparison, spread),
        **_seed_columns(results, comparison, partial(_mean, comparison)),
        "Policy unchanged": _over_seeds(comparison, partial(_unchanged, comparison)),
    }
    if published := published_for(comparison):
        versus = "reference" if comparison.is_transfer else "expert"
        columns[f"Return ÷ {versus}"] = _over_seeds(comparison, partial(_own_ratio, comparison))
        columns[f"Published ÷ {versus}"] = lambda variant: _published_ratio(published, results, variant[0])
    return _by_method(results, comparison, columns)


def success(results: Results, comparison: Comparison) -> ReportTable:
    new, old = (partial(cells.mean_of, metric(name)) for name in ("success", "unchanged_success"))
    columns = {
        "Mean": _over_seeds(comparison, new),
        **_seed_columns(results, comparison, new),
        "Policy unchanged": _over_seeds(comparison, old),
    }
    return _by_method(results, comparison, columns)


def without_true_reward(results: Results, comparison: Comparison) -> ReportTable:
    columns = {
        title: _over_seeds(comparison, partial(cells.mean_of, metric(name)))
        for title, name in _WITHOUT_TRUE_REWARD.items()
    }
    return _by_method(results, comparison, columns)


def learned_rewards(results: Results, task: Comparison, epic: EpicDistances) -> ReportTable:
    def distance(outcomes: Sequence[Outcome]) -> Cell:
        values = known(epic.of, outcomes)
        if not values:
            return NOT_APPLICABLE
        estimate = mean(values)
        return cells.marking_gaps(Cell(fraction(estimate.value), cells.interval(estimate)), outcomes)

    columns = {"EPIC distance": _over_seeds(task, distance), **_seed_columns(results, task, distance)}
    return _by_method(results, task, columns)


def by_demonstrations(results: Results, comparison: Comparison) -> ReportTable:
    params = results.study.params
    columns = {
        cells.set_in_words(params, count): _over_seeds(comparison, partial(_mean, comparison), count)
        for count in params.demonstrations
    }
    return _by_method(results, comparison, columns)


def unfinished(results: Results) -> ReportTable:
    rows = [[Cell(results.folder(each)), Cell(each.status, style="missing")] for each in results.unfinished]
    return ReportTable(["Run", "Status"], rows, numeric=False)


def published_for(comparison: Comparison) -> Published | None:
    if not comparison.true_reward:
        return None
    return find_published(comparison.task.env, *([comparison.env] if comparison.is_transfer else []))


def _by_method(results: Results, comparison: Comparison, columns: dict[str, Column]) -> ReportTable:
    """Without the rows and columns that have nothing in them."""
    variants = _variants(results, comparison)
    filled = {title: {variant: column(variant) for variant in variants} for title, column in columns.items()}
    filled = {title: column for title, column in filled.items() if set(column.values()) - {NOT_APPLICABLE}}
    rows = [
        [_name(results, comparison, variant), *(column[variant] for column in filled.values())] for variant in variants
    ]
    return ReportTable(["Method", *filled], [row for row in rows if set(row[1:]) - {NOT_APPLICABLE}])


def _variants(results: Results, comparison: Comparison) -> list[Variant]:
    run = {(each.planned.method, each.planned.extra) for each in comparison.outcomes + comparison.extras}
    return [each for each in product(comparison.methods, [None, *results.study.params.extra_transfers]) if each in run]


def _over_seeds(
    comparison: Comparison, cell: Callable[[Sequence[Outcome]], Cell], count: Count | None = None
) -> Column:
    return lambda variant: cell(comparison.of(variant[0], count, variant[1]))


def _seed_columns(
    results: Results, comparison: Comparison, cell: Callable[[Sequence[Outcome]], Cell]
) -> dict[str, Column]:
    def column(seed: int) -> Column:
        return _over_seeds(comparison, lambda outcomes: cell([each for each in outcomes if each.planned.seed == seed]))

    seeds = results.study.params.seeds
    return {f"Seed {seed}": column(seed) for seed in seeds if len(seeds) > 1}


def _name(results: Results, comparison: Comparison, variant: Variant) -> Cell:
    method, extra = variant
    if extra:
        return Cell(method, f"({extra})")
    return Cell(method, _UNCHANGED if comparison.is_transfer and not results.learns_reward(method) else "")


def _mean(comparison: Comparison, outcomes: Sequence[Outcome]) -> Cell:
    if comparison.true_reward:
        return cells.mean_scored(comparison, outcomes)
    return cells.marking_gaps(cells.mean_of(main_measure(comparison)[1], outcomes), outcomes)


def _unchanged(comparison: Comparison, outcomes: Sequence[Outcome]) -> Cell:
    has_any = known(unchanged_return, outcomes)
    return cells.mean_scored(comparison, outcomes, unchanged_return) if has_any else NOT_APPLICABLE


def _reference(comparison: Comparison) -> Cell:
    absent = [outcome for outcome in comparison.references if outcome.run is None]
    return cells.marking_gaps(cells.scored(comparison, comparison.reference), absent)


def _own_ratio(comparison: Comparison, outcomes: Sequence[Outcome]) -> Cell:
    returns, reference = known(true_return, outcomes), comparison.reference
    if not (returns and comparison.scored and reference and reference > 0):
        return NOT_APPLICABLE
    return Cell(fraction(fmean(returns) / reference))


def _published_ratio(published: Published, results: Results, method: str) -> Cell:
    """A ratio of costs would read backwards, so those stay as two returns."""
    value = published.returns.get(results.study.methods[method])
    if value is None:
        return NOT_APPLICABLE
    if published.reference < 0:
        return Cell(detail=f"{amount(value)} against {amount(published.reference)}")
    return Cell(fraction(value / published.reference))


def _mark_best(rows: Sequence[list[Cell]], column: int) -> None:
    """Scores are compared as they are shown, so that equal-looking ones tie."""
    complete = {place: row[column] for place, row in enumerate(rows) if row[column].style == "plain"}
    scores = {place: round(cell.score, 2) for place, cell in complete.items() if cell.score is not None}
    for place, score in scores.items():
        if score == max(scores.values()):
            rows[place][column] = replace(rows[place][column], style="best")
