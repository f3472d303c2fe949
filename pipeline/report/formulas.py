"""What the report says of learned formulas: their text, their verdicts, and what each term pays."""

from collections.abc import Iterator

from pipeline.artifacts.runs import Run
from pipeline.commands.inspecting import describe_reward
from pipeline.report import charts
from pipeline.report.cells import NOT_APPLICABLE
from pipeline.report.document import Cell, Figure, ReportTable
from pipeline.report.outcomes import Comparison, Outcome
from pipeline.report.regions import region_views
from pipeline.report.terms import term_labels, term_rows

_PICTURED = {"demonstrations": "Demonstrations", "new": "Retrained policy", "aimless": "Aimless behaviour"}
_TRANSFERRED = {"demonstrations": "Demonstrations", "old": "Old policy", "new": "New policy"}


def formula_table(task: Comparison) -> ReportTable:
    rows = []
    for outcome, run in _with_rewards(task.outcomes):
        reward = describe_reward(run)
        if reward["formula"]:
            word, left_out = reward["verdict"], reward["demos_left_out"]
            rows.append(
                [
                    Cell(_name(task, outcome)),
                    Cell(reward["formula"]),
                    Cell(
                        word or "not checked", reward["reason"] or "", "plain" if word in ("pass", None) else "missing"
                    ),
                    NOT_APPLICABLE if left_out is None else Cell(f"{left_out} of {reward['demos_looked_at']}"),
                ]
            )
    return ReportTable(["Run", "Formula", "Verdict", "Left out as failures"], rows, numeric=False)


def term_table(target: Comparison) -> ReportTable:
    rows = []
    for outcome, run in _with_rewards(target.main_outcomes):
        for place, row in enumerate(term_rows(run.assessment.terms if run.assessment else {}, _TRANSFERRED)):
            rows.append([Cell("" if place else _name(target, outcome)), *map(Cell, row)])
    return ReportTable(["Run", "Term", *_TRANSFERRED.values()], rows)


def figures(task: Comparison) -> Iterator[Figure]:
    panels, views = [], []
    for outcome, run in _with_rewards(task.main_outcomes):
        if formula := run.formula():
            terms, name = run.assessment.terms if run.assessment else {}, _name(task, outcome)
            if labels := [label for label in term_labels(terms) if label != "total"]:
                paid = {
                    title: [terms[who][label] for label in labels] for who, title in _PICTURED.items() if who in terms
                }
                panels.append(charts.TermBars(name, labels, paid))
            views += [(name, view) for view in region_views(formula)]
    if panels:
        caption = "What each term pays a step. The retrained policy learned from the formula alone, in its check."
        yield charts.term_chart(f"{task.name}/terms", caption, panels, list(_PICTURED.values()))
    if views:
        caption = "Each learned term, with its points. It is 0 inside the line, and grows with the distance from there."
        yield charts.region_chart(f"{task.name}/regions", caption, views)


def _with_rewards(outcomes: list[Outcome]) -> Iterator[tuple[Outcome, Run]]:
    return ((outcome, outcome.run) for outcome in outcomes if outcome.run and outcome.run.has_reward)


def _name(comparison: Comparison, outcome: Outcome) -> str:
    planned = outcome.planned
    which = "" if planned.count == comparison.main_count else f", {planned.count}"
    return f"{planned.method}{which}, seed {planned.seed}"
