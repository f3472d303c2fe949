"""The report's tables."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from statistics import fmean

from pipeline.report import cells
from pipeline.report.cells import NOT_APPLICABLE, amount, fraction
from pipeline.report.document import Cell, ReportTable
from pipeline.report.learned_rewards import EpicDistances
from pipeline.report.outcomes import Comparison, Measure, Outcome, Results, known, metric, true_return, unchanged_return
from pipeline.report.plots import main_measure
from pipeline.report.published import Published, find_published
from pipeline.report.statistics import Estimate, interquartile_mean, mean

Column = Callable[[str], Cell]
"""A cell for each method."""

_UNCHANGED = "(policy unchanged)"
_WITHOUT_TRUE_REWARD = {
    "State distance": "state_distance",
    "Discriminator accuracy": "discriminator_accuracy",
    "Policy entropy": "policy_entropy",
    "Episode length": "length_mean",
}


def overview(results: Results, comparisons: Sequence[Comparison]) -> ReportTable:
    """A column for each task or target, and a row for each method."""
    is_transfer = comparisons[0].is_transfer
    methods = [method for method in results.study.methods if any(method in each.methods for each in comparisons)]
    rows = [
        [Cell("Random"), *(cells.scored(each, each.random) for each in comparisons)],
        [Cell(comparisons[0].reference_name if is_transfer else "Expert"), *map(_reference, comparisons)],
    ]
    across = [NOT_APPLICABLE] * 2
    shown = [(method, _method_name(results, comparisons[0], method), true_return) for method in methods]
    if is_transfer:
        shown += [(m, Cell(m, _UNCHANGED), unchanged_return) for m in methods if results.learns_reward(m)]
    for method, name, measure in shown:
        rows.append([name, *(cells.mean_scored(each, each.of(method), measure) for each in comparisons)])
        estimate = across_tasks(comparisons, method, measure)
        across.append(Cell(fraction(estimate.value), cells.interval(estimate)) if estimate else NOT_APPLICABLE)
    for column in range(1, len(comparisons) + 1):
        _mark_best(rows[2:], column)
    header = ["Method", *(each.name for each in comparisons)]
    if len(comparisons) == 1:
        return ReportTable(header, rows)
    return ReportTable([*header, "Interquartile mean"], [[*row, cell] for row, cell in zip(rows, across, strict=True)])


def across_tasks(comparisons: Sequence[Comparison], method: str, measure: Measure = true_return) -> Estimate | None:
    """The interquartile mean score, if the method has every seed everywhere that scores can be had."""
    by_task = []
    for each in comparisons:
        complete = all(outcome.run for outcome in each.references + each.of(method))
        if complete and not each.scored:
            continue
        scores = [each.score_of(measure(outcome)) for outcome in each.of(method)]
        if not scores or None in scores:
            return None
        by_task.append([score for score in scores if score is not None])
    return interquartile_mean(by_task) if by_task else None


def by_seed(results: Results, comparison: Comparison) -> ReportTable:
    """The mean, its interval, every seed and the published figure."""
    _, measure = main_measure(comparison)

    def spread(method: str) -> Cell:
        values = known(measure, comparison.of(method))
        return Cell(cells.interval(mean(values), comparison.scored)) if len(values) > 1 else NOT_APPLICABLE

    columns: dict[str, Column] = {
        "Mean": lambda method: _mean(comparison, comparison.of(method)),
        "95% interval": spread,
        **_seed_columns(results, comparison, lambda outcomes: _mean(comparison, outcomes)),
        "Policy unchanged": lambda method: _unchanged(comparison, comparison.of(method)),
    }
    if published := published_for(comparison):
        versus = "reference" if comparison.is_transfer else "expert"
        columns[f"Return ÷ {versus}"] = lambda method: _own_ratio(comparison, method)
        columns[f"Published ÷ {versus}"] = lambda method: _published_ratio(published, results, method)
    return _by_method(results, comparison, columns)


def without_true_reward(results: Results, comparison: Comparison) -> ReportTable:
    def column(name: str) -> Column:
        return lambda method: cells.mean_of(metric(name), comparison.of(method))

    return _by_method(results, comparison, {title: column(name) for title, name in _WITHOUT_TRUE_REWARD.items()})


def learned_rewards(results: Results, task: Comparison, epic: EpicDistances) -> ReportTable:
    def distance(outcomes: Sequence[Outcome]) -> Cell:
        values = known(epic.of, outcomes)
        if not values:
            return NOT_APPLICABLE
        estimate = mean(values)
        return cells.marking_gaps(Cell(fraction(estimate.value), cells.interval(estimate)), outcomes)

    columns = {"EPIC distance": lambda method: distance(task.of(method)), **_seed_columns(results, task, distance)}
    return _by_method(results, task, columns)


def by_demonstrations(results: Results, comparison: Comparison) -> ReportTable:
    columns: dict[str, Column] = {
        f"{count} episode{'' if count == 1 else 's'}".capitalize(): (
            lambda method, count=count: _mean(comparison, comparison.of(method, count))  # type: ignore[misc]
        )
        for count in results.study.params.demonstrations
    }
    return _by_method(results, comparison, columns)


def unfinished(results: Results) -> ReportTable:
    rows = [[Cell(results.folder(each)), Cell(each.status, style="missing")] for each in results.unfinished]
    return ReportTable(["Run", "Status"], rows, numeric=False)


def published_for(comparison: Comparison) -> Published | None:
    if not comparison.task.true_reward:
        return None
    return find_published(comparison.task.env, *([comparison.env] if comparison.is_transfer else []))


def _by_method(results: Results, comparison: Comparison, columns: dict[str, Column]) -> ReportTable:
    """Without the rows and columns that have nothing in them."""
    filled = {title: {method: column(method) for method in comparison.methods} for title, column in columns.items()}
    filled = {title: column for title, column in filled.items() if set(column.values()) - {NOT_APPLICABLE}}
    rows = [
        [_method_name(results, comparison, method), *(column[method] for column in filled.values())]
        for method in comparison.methods
    ]
    return ReportTable(["Method", *filled], [row for row in rows if set(row[1:]) - {NOT_APPLICABLE}])


def _seed_columns(
    results: Results, comparison: Comparison, cell: Callable[[Sequence[Outcome]], Cell]
) -> dict[str, Column]:
    def column(seed: int) -> Column:
        return lambda method: cell([outcome for outcome in comparison.of(method) if outcome.planned.seed == seed])

    seeds = results.study.params.seeds
    return {f"Seed {seed}": column(seed) for seed in seeds if len(seeds) > 1}


def _method_name(results: Results, comparison: Comparison, method: str) -> Cell:
    return Cell(method, _UNCHANGED if comparison.is_transfer and not results.learns_reward(method) else "")


def _mean(comparison: Comparison, outcomes: Sequence[Outcome]) -> Cell:
    if comparison.task.true_reward:
        return cells.mean_scored(comparison, outcomes)
    return cells.marking_gaps(cells.mean_of(main_measure(comparison)[1], outcomes), outcomes)


def _unchanged(comparison: Comparison, outcomes: Sequence[Outcome]) -> Cell:
    has_any = known(unchanged_return, outcomes)
    return cells.mean_scored(comparison, outcomes, unchanged_return) if has_any else NOT_APPLICABLE


def _reference(comparison: Comparison) -> Cell:
    absent = [outcome for outcome in comparison.references if outcome.run is None]
    return cells.marking_gaps(cells.scored(comparison, comparison.reference), absent)


def _own_ratio(comparison: Comparison, method: str) -> Cell:
    returns, reference = known(true_return, comparison.of(method)), comparison.reference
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
