"""Looking into learned rewards: their distance from the true one, their inputs, and maps of the maze."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import chain, product
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np

from eairl.envs import maze
from eairl.envs.registry import TASKS
from eairl.evaluation import evaluation_episodes
from eairl.rewards.epic import EpicUndefinedError, RewardFunction, measure_coverage
from pipeline.artifacts.runs import Run
from pipeline.report.charts import Ranking, RewardMap
from pipeline.report.outcomes import Comparison, Outcome, Results

MAPPED_SEEDS = 3
_MAP_CELLS, _PATHS = 56, 3
_FORCES = np.array(list(product((-1.0, 0.0, 1.0), repeat=2)))


@dataclass(frozen=True)
class EpicDistances:
    by_folder: dict[Path, float] = field(default_factory=dict)
    note: str = ""  # why some or all are left out

    def of(self, outcome: Outcome) -> float | None:
        return self.by_folder.get(outcome.planned.folder)


def epic_distances(task: Comparison) -> EpicDistances:
    """Every reward of a task is judged on the same transitions, which owe nothing to any method."""
    runs = [outcome.run for outcome in task.outcomes if outcome.run and outcome.run.has_reward]
    experts = [outcome.run for outcome in task.references]
    if not task.true_reward or not runs:
        return EpicDistances()
    if None in experts[:1]:
        return EpicDistances(note="EPIC distances need the expert, which is not there.")
    policy = experts[0].policy() if experts and experts[0] else None
    # An expert's is null where its search chose one.
    gammas = (run.description.settings["ppo"]["gamma"] for run in experts + runs if run)
    try:
        coverage = measure_coverage(task.env, policy, next(gamma for gamma in gammas if gamma is not None))
    except EpicUndefinedError as error:
        return EpicDistances(note=str(error))
    distances, note = {}, ""
    for run in runs:
        try:
            distances[run.folder] = coverage.distance(run.reward().values)
        except EpicUndefinedError as error:
            note = str(error)
    return EpicDistances(distances, note)


def rankings(results: Results, task: Comparison) -> Iterator[Ranking]:
    for method in task.methods:
        seeds = [dict(run.description.reward_inputs or ()) for run in _with_rewards(task, method)]
        if any(seeds):
            shares = {name: [seed.get(name, 0.0) for seed in seeds] for name in dict.fromkeys(chain(*seeds))}
            yield Ranking(method, results.place(method), shares)


def reward_maps(comparison: Comparison) -> Iterator[RewardMap]:
    """Nothing unless the environment is a maze."""
    task = TASKS.get(comparison.env.id)
    if not isinstance(task, maze.PointMaze) or not any(outcome.run for outcome in comparison.outcomes):
        return

    def drawn(title: str, reward: RewardFunction, run: Run | None) -> RewardMap:
        episodes = evaluation_episodes(run.policy(), comparison.env, _PATHS, threads=1) if run else ()
        paths = [episode.observations for episode in episodes]
        return RewardMap(title, _over_the_box(reward), task.walls(comparison.env.world), paths)

    def true_reward(positions: np.ndarray, actions: np.ndarray) -> np.ndarray:
        ball: Any = SimpleNamespace(qpos=positions)
        return task.reward(ball, actions)

    if comparison.true_reward:
        references = [outcome.run for outcome in comparison.references if outcome.run]
        yield drawn("True reward", true_reward, max(references, key=lambda r: r.metrics.return_mean or 0, default=None))
    for method in comparison.methods:
        for run in _with_rewards(comparison, method)[:MAPPED_SEEDS]:
            yield drawn(f"{method}, seed {run.description.seed}", run.reward().values, run)


def _with_rewards(comparison: Comparison, method: str) -> list[Run]:
    return [outcome.run for outcome in comparison.of(method) if outcome.run and outcome.run.has_reward]


def _over_the_box(reward: RewardFunction) -> np.ndarray:
    """The reward at each cell's centre, averaged over forces in eight directions and none: (y, x)."""
    centres = maze.LOW + (np.arange(_MAP_CELLS) + 0.5) * (maze.HIGH - maze.LOW) / _MAP_CELLS
    positions = np.stack(np.meshgrid(centres, centres), axis=-1).reshape(-1, 2)
    paid = [reward(positions, np.tile(force, (len(positions), 1))) for force in _FORCES]
    return np.mean(paid, axis=0).reshape(_MAP_CELLS, _MAP_CELLS)
