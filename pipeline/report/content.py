"""What the report says, once, for both of its formats."""

import json
from collections.abc import Iterator, Mapping

from eairl.envs import EnvRef
from pipeline.report import charts, formulas, learned_rewards, plots, tables
from pipeline.report.cells import amount
from pipeline.report.document import Block, Heading, Paragraph, ReportTable
from pipeline.report.learned_rewards import EpicDistances
from pipeline.report.outcomes import Comparison, Results, demonstrator_return, known, true_return
from pipeline.report.pairs import pairs_table
from pipeline.study.params import Params

_NOTES = (
    "A return is the true return of a policy's mean actions, over evaluation seeds that training never sees. A score "
    "is (return − random) / (reference − random): 0 for random actions and 1 for the reference.",
    "Intervals are 95% percentile bootstraps over seeds. With three seeds one runs from the worst seed to the best, "
    "and with so few it understates the uncertainty. The interquartile mean is the mean of the middle half of a "
    "method's scores in all tasks that have scores; it is left out if any of those runs is not there.",
    "A verdict needs no true reward. A new policy is trained on the formula alone, and it passes if every trait that "
    "sets the demonstrations apart from aimless behaviour comes back. It is unclear if that policy earns too little to "
    "tell a wrong reward from a hard one.",
    "The EPIC distance compares a learned reward with the true one, in the task where it was learned: 0 if they are "
    "equivalent, 0.71 if they are unrelated, and 1 if they are opposite.",
    "State distance is the energy distance between the policy's states and those of held-back demonstrations; lower "
    "is closer. A discriminator's accuracy nears 0.5 as the policy becomes hard to tell from the expert. Entropy is "
    "in nats.",
)


def describe(results: Results, epic: Mapping[str, EpicDistances]) -> list[Block]:
    return [block for block in _blocks(results, epic) if not (isinstance(block, ReportTable) and not block.rows)]


def _blocks(results: Results, epic: Mapping[str, EpicDistances]) -> Iterator[Block]:
    yield Heading(1, "Study report")
    yield from _introduction(results)
    if sum(each.true_reward for each in results.transfer) > 1 and (summary := pairs_table(results)).rows:
        yield Heading(2, "Summary")
        yield Paragraph(
            "Scores after transfer, over all pairs of a task and a target. Each pair counts as its mean over seeds."
        )
        yield summary
    for title, comparisons, meaning in [
        ("Imitation", results.imitation, "Each method's policy, in the task that it learned from."),
        (
            "Transfer",
            results.transfer,
            "A policy trained on each frozen reward in a changed world. "
            "“Policy unchanged” is the imitation policy, moved over as it is.",
        ),
    ]:
        if with_returns := [each for each in comparisons if each.true_reward]:
            yield Heading(2, title)
            yield Paragraph(f"{meaning} Mean score, with the mean return in brackets.")
            yield tables.overview(results, with_returns)
    for title, comparisons in [("Tasks", results.imitation), ("Targets", results.transfer)]:
        if comparisons:
            yield Heading(2, title)
        for comparison in comparisons:
            yield from _section(results, comparison, epic.get(comparison.name))
    if results.unfinished:
        yield Heading(2, "Missing runs")
        yield tables.unfinished(results)
    yield Heading(2, "Reading this report")
    yield from map(Paragraph, _NOTES)


def _introduction(results: Results) -> Iterator[Block]:
    seeds, counts = results.study.params.seeds, results.study.params.demonstrations
    text = f"The {len(results.outcomes)} runs that params.yaml names, with "
    text += (
        f"seeds {', '.join(map(str, seeds))}." if len(seeds) > 1 else f"seed {seeds[0]} alone, so without intervals."
    )
    if list(counts) != ["all"]:
        main, but = results.study.params.main_count, ", except where others are named" if len(counts) > 1 else ""
        which = f"{main} demonstrations" if counts[main].episodes == main else f"the demonstrations called {main}"
        text += f" Results are from {which}{but}."
    yield Paragraph(text)
    if named := list(_named_sets(results.study.params)):
        yield Paragraph(" ".join(named))
    if results.unfinished:
        gaps = f"{len(results.unfinished)} of {len(results.outcomes)}"
        yield Paragraph(f"Runs missing or out of date: {gaps}. To make them: eairl run", warning=True)


def _named_sets(params: Params) -> Iterator[str]:
    for name, each in params.demonstrations.items():
        if name != each.episodes:
            flaws = [f"{each.failures} failing"] * bool(each.failures) + ["no actions"] * (not each.actions)
            yield f"{name}: {', '.join([f'{each.episodes} episodes', *flaws, *_only_seeds(each.seeds)])}."
    for name, extra in params.extra_transfers.items():
        changes = (f"{key} {json.dumps(value, default=str)}" for key, value in extra.settings.items())
        yield f"{name}: a further transfer with {', '.join([*changes, *_only_seeds(extra.seeds)])}."


def _only_seeds(seeds: list[int] | None) -> list[str]:
    return [f"seed {' and '.join(map(str, seeds))} only"] if seeds else []


def _section(results: Results, comparison: Comparison, epic: EpicDistances | None) -> Iterator[Block]:
    yield Heading(3, comparison.name)
    yield Paragraph(" ".join(_setting(comparison)))
    if comparison.random is not None and comparison.reference is not None and not comparison.scored:
        yield Paragraph("The reference is no better than random actions, so there are no scores.", warning=True)
    yield from _titled(_MEANINGS[plots.main_measure(comparison)[0]], tables.by_seed(results, comparison))
    yield from _titled("Success, by the task's own measure:", tables.success(results, comparison))
    if comparison.is_transfer:
        yield from _titled("What the learned reward pays a step:", formulas.term_table(comparison))
    else:
        yield from _titled("Learned formulas:", formulas.formula_table(comparison))
        yield from formulas.figures(comparison)
    if not (comparison.is_transfer and comparison.true_reward):
        yield from _titled("Metrics that need no true reward:", tables.without_true_reward(results, comparison))
    if curves := plots.learning_curves(results, comparison):
        caption = "Learning curves, with exploration noise."
        if len(results.study.params.seeds) > 1:
            caption += " Each line is the mean over seeds, in a band from the lowest to the highest."
        if not comparison.is_transfer and "bc" in map(results.study.methods.get, comparison.methods):
            caption += " Cloning's steps are demonstration rows."
        yield charts.line_chart(f"{comparison.name}/curves", caption, curves, "Steps")
    if len(results.study.params.demonstrations) > 1:
        yield from _demonstrations(results, comparison)
    if epic:
        yield from _titled("Distance from the true reward:", tables.learned_rewards(results, comparison, epic))
        yield from [Paragraph(epic.note)] if epic.note else []
    yield from _reward_figures(results, comparison)


_MEANINGS = {
    "Score": "Score, with the return in brackets:",
    "Return": "Return:",
    "State distance": "State distance:",
}


def _titled(title: str, table: ReportTable) -> list[Block]:
    return [Paragraph(title), table] if table.rows else []


def _setting(comparison: Comparison) -> Iterator[str]:
    source = f"From {_env_in_words(comparison.task.env)} to " if comparison.is_transfer else ""
    yield f"{source}{_env_in_words(comparison.env)}."
    if not comparison.true_reward:
        yield "There is no true reward, so there are no returns or scores."
    if comparison.random is not None:
        yield f"Random: {amount(comparison.random)}."
    if comparison.reference is not None:
        seeds = [f"seed {each.planned.seed}: {amount(true_return(each) or 0)}" for each in comparison.references]
        if demonstrators := known(demonstrator_return, comparison.references):
            seeds.append(f"the demonstrator: {amount(max(demonstrators))}")
        which = f", the {'best' if comparison.is_transfer else 'mean'} of {'; '.join(seeds)}" if len(seeds) > 1 else ""
        yield f"{comparison.reference_name}: {amount(comparison.reference)}{which}."
    elif comparison.references:
        yield f"There are no scores until every run of the {comparison.reference_name.lower()} is there."
    elif comparison.random is not None:
        yield "The demonstrations hold no rewards, so there is no reference and no score."
    if published := tables.published_for(comparison):
        yield f"Published figures are from {published.paper}, on that paper's version of the task."


def _env_in_words(env: EnvRef) -> str:
    changes = {**env.kwargs, **env.world.model_dump(exclude_defaults=True)}
    listed = ", ".join(f"{key} {json.dumps(value, ensure_ascii=False, default=str)}" for key, value in changes.items())
    return f"{env.id} ({listed})" if changes else env.id


def _demonstrations(results: Results, comparison: Comparison) -> Iterator[Block]:
    plot = plots.against_demonstrations(results, comparison)
    yield from _titled(f"{plot.title} by demonstrations:", tables.by_demonstrations(results, comparison))
    if plot.lines:
        bands = ", with 95% intervals" if len(results.study.params.seeds) > 1 else ""
        caption = f"{plot.title} against the number of demonstrations{bands}."
        yield charts.line_chart(f"{comparison.name}/demonstrations", caption, [plot], "Episodes", counts=True)


def _reward_figures(results: Results, comparison: Comparison) -> Iterator[Block]:
    seeds = len(results.study.params.seeds)
    if not comparison.is_transfer and (rankings := list(learned_rewards.rankings(results, comparison))):
        caption = "The inputs that each learned reward depends on most."
        dots = " Dots are seeds." if seeds > 1 else ""
        yield charts.ranking_chart(f"{comparison.name}/inputs", caption + dots, rankings)
    if maps := list(learned_rewards.reward_maps(comparison)):
        caption = (
            "Each reward over the maze, averaged over actions and on a scale of its own. "
            "Paths are of the policy that was trained with it, from the start (circle) towards the goal (star)."
        )
        mapped = learned_rewards.MAPPED_SEEDS
        some = f" The first {mapped} seeds are shown." if seeds > mapped else ""
        yield charts.reward_map_chart(f"{comparison.name}/rewards", caption + some, maps)
