"""Each method over all pairs of a task and a target: its mean score, and where it does worst."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from statistics import fmean

from pipeline.report.cells import NOT_APPLICABLE, fraction, set_in_words
from pipeline.report.document import Cell, ReportTable
from pipeline.report.outcomes import Results, known, true_return, unchanged_return
from pipeline.study.params import Count


@dataclass(frozen=True)
class OverPairs:
    """A pair's score is its mean over seeds. It is there only once all of those, and its references, have run."""

    method: str
    demonstrations: Count
    extra_transfer: str | None
    pairs: int  # that params.yaml names
    scores: dict[str, float]
    unchanged_scores: dict[str, float]

    @property
    def mean(self) -> float | None:
        return fmean(self.scores.values()) if self.scores else None

    @property
    def worst(self) -> str | None:
        return min(self.scores, key=self.scores.__getitem__, default=None)


def over_pairs(results: Results) -> Iterator[OverPairs]:
    params = results.study.params
    counts = dict.fromkeys([params.main_count, *params.demonstrations])
    for method, count, extra in product(params.methods, counts, [None, *params.extra_transfers]):
        pairs = [
            (each, seeds) for each in results.transfer if each.true_reward and (seeds := each.of(method, count, extra))
        ]
        new: dict[str, float] = {}
        old: dict[str, float] = {}
        for (each, seeds), (scores, measure) in product(pairs, [(new, true_return), (old, unchanged_return)]):
            returns = known(measure, seeds)
            if len(returns) == len(seeds) and (score := each.score_of(fmean(returns))) is not None:
                scores[each.name] = score
        if pairs:
            yield OverPairs(method, count, extra, len(pairs), new, old)


def pairs_table(results: Results) -> ReportTable:
    def least(values: dict[str, float]) -> Cell:
        pair = min(values, key=values.__getitem__, default=None)
        return NOT_APPLICABLE if pair is None else Cell(fraction(values[pair]), pair)

    def mean(scores: dict[str, float], pairs: int) -> Cell:
        if not scores:
            return NOT_APPLICABLE
        text = fraction(fmean(scores.values()))
        return Cell(text) if len(scores) == pairs else Cell(text, f"{len(scores)} of {pairs} pairs", "missing")

    rows, params = [], results.study.params
    for row in over_pairs(results):
        notes = [set_in_words(params, row.demonstrations)] * (len(params.demonstrations) > 1)
        notes += filter(None, [row.extra_transfer])
        gains = {pair: row.scores[pair] - old for pair, old in row.unchanged_scores.items() if pair in row.scores}
        name = Cell(row.method, f"({'; '.join(notes)})" if notes else "")
        gain = least(gains) if results.learns_reward(row.method) else NOT_APPLICABLE
        if row.scores:
            rows.append(
                [
                    name,
                    Cell(str(row.pairs)),
                    mean(row.scores, row.pairs),
                    least(row.scores),
                    mean(row.unchanged_scores, row.pairs),
                    gain,
                ]
            )
    return ReportTable(["Method", "Pairs", "Mean", "Worst pair", "Policy unchanged, mean", "Least gain over it"], rows)
