"""The lines of learning curves, and of results against the number of demonstrations."""

import numpy as np

import eairl
from eairl.demos import is_demos
from pipeline.artifacts.runs import CurveRow
from pipeline.report.charts import Line, Plot
from pipeline.report.outcomes import Comparison, Measure, Results, known, metric, true_return
from pipeline.report.statistics import mean
from pipeline.study.params import Count

_CURVE_POINTS = 100
_WITHOUT_TRUE_REWARD = {
    "state_distance": "State distance",
    "discriminator_accuracy": "Discriminator accuracy",
    "policy_entropy": "Policy entropy",
    "reward_mean": "Learned reward a step",
}


def learning_curves(results: Results, comparison: Comparison) -> list[Plot]:
    curves = {
        method: [outcome.run.curve() for outcome in comparison.of(method) if outcome.run]
        for method in comparison.methods
    }
    titles = _WITHOUT_TRUE_REWARD
    if comparison.true_reward:
        titles = {"return_mean": "True return", "state_distance": titles["state_distance"]}
    levels = {comparison.reference_name: comparison.reference, "Random": comparison.random}
    plots = []
    for column, title in titles.items():
        lines = [_curve(method, results.place(method), seeds, column) for method, seeds in curves.items()]
        marked = {name: level for name, level in levels.items() if level is not None and column == "return_mean"}
        plots.append(Plot(title, [line for line in lines if line], marked))
    return [plot for plot in plots if plot.lines]


def _curve(method: str, place: int, seeds: list[list[CurveRow]], column: str) -> Line | None:
    """The mean and range over seeds, at the steps where every seed has a value."""
    points = [[(row["steps"], row[column]) for row in rows if row.get(column) is not None] for rows in seeds]
    series = [np.array(seed).T for seed in points if seed]
    if not series:
        return None
    first, last = max(steps[0] for steps, _ in series), min(steps[-1] for steps, _ in series)
    x = np.linspace(first, last, min(_CURVE_POINTS, *(len(steps) for steps, _ in series)))
    values = np.array([np.interp(x, steps, seed) for steps, seed in series])
    return Line(method, place, x, values.mean(axis=0), values.min(axis=0), values.max(axis=0))


def main_measure(comparison: Comparison) -> tuple[str, Measure]:
    """The score, or the nearest to it that the study allows."""
    if comparison.scored:
        return "Score", comparison.score
    if comparison.true_reward:
        return "Return", true_return
    return "State distance", metric("state_distance")


def against_demonstrations(results: Results, comparison: Comparison) -> Plot:
    title, measure = main_measure(comparison)
    sets = [demos for demos in results.study.demos if demos.task == comparison.task.name]
    main = results.study.demos_of(comparison.task.name, comparison.main_count)
    alike = [demos.count for demos in sets if (demos.failures, demos.actions) == (main.failures, main.actions)]
    episodes = {count: _episodes(results, comparison, count) for count in alike if len(alike) > 1}
    lines = []
    for method in comparison.methods:
        points = []
        for count, x in episodes.items():
            if x and (values := known(measure, comparison.of(method, count))):
                estimate = mean(values)
                points.append((x, estimate.value, *(estimate.interval or [estimate.value] * 2)))
        if points:
            lines.append(Line(method, results.place(method), *np.array(sorted(points)).T))
    return Plot(title, lines, {comparison.reference_name: 1.0} if comparison.scored else {})


def _episodes(results: Results, comparison: Comparison, count: Count) -> int | None:
    if episodes := results.study.demos_of(comparison.task.name, count).episodes:
        return episodes
    folder = results.study.folder("demos", task=comparison.task.name, count=count)
    return eairl.inspect_demos(folder)["episodes"] if is_demos(folder) else None
