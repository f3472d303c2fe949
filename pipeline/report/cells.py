"""Numbers as they appear in tables."""

from collections.abc import Sequence
from dataclasses import replace
from statistics import fmean

from pipeline.report.document import Cell
from pipeline.report.outcomes import Comparison, Measure, Outcome, known, true_return
from pipeline.report.statistics import Estimate
from pipeline.study.params import Count, Params

NOT_APPLICABLE = Cell("–")


def amount(value: float) -> str:
    """Three figures or more, for returns of any size."""
    return _signed(f"{value:,.0f}" if abs(value) >= 99.95 else f"{value:#.3g}")


def fraction(value: float) -> str:
    return _signed(f"{value:z.2f}")


def set_in_words(params: Params, count: Count) -> str:
    if count != params.demonstrations[count].episodes:
        return str(count)
    return f"{count} episode{'' if count == 1 else 's'}".capitalize()


def _signed(number: str) -> str:
    return number.replace("-", "−")


def interval(estimate: Estimate, scores: bool = True) -> str:
    return f"[{', '.join(map(fraction if scores else amount, estimate.interval))}]" if estimate.interval else ""


def scored(comparison: Comparison, return_mean: float | None) -> Cell:
    """The score with the return after it, or the return alone where there is no score."""
    if return_mean is None:
        return NOT_APPLICABLE
    score = comparison.score_of(return_mean)
    detail = f"({amount(return_mean)})"
    return Cell(detail=detail) if score is None else Cell(fraction(score), detail, score=score)


def mean_scored(comparison: Comparison, outcomes: Sequence[Outcome], measure: Measure = true_return) -> Cell:
    returns = known(measure, outcomes)
    return marking_gaps(scored(comparison, fmean(returns) if returns else None), outcomes)


def mean_of(measure: Measure, outcomes: Sequence[Outcome]) -> Cell:
    values = known(measure, outcomes)
    return Cell(amount(fmean(values))) if values else NOT_APPLICABLE


def marking_gaps(cell: Cell, outcomes: Sequence[Outcome]) -> Cell:
    """`cell`, saying so if it stands for runs that are not all there."""
    done = sum(outcome.run is not None for outcome in outcomes)
    if done == len(outcomes):
        return cell
    if not done:
        return Cell(outcomes[0].status, style="missing")
    return replace(cell, detail=f"{cell.detail} {done} of {len(outcomes)} seeds".strip(), style="missing")
