"""Every run's metrics and curve, gathered for `dvc metrics` and `dvc plots`."""

import shutil

from pipeline.artifacts.publishing import work_folder
from pipeline.artifacts.runs import write_curve, write_json
from pipeline.study.expanding import RUNS, Study
from pipeline.study.freshness import Freshness
from pipeline.study.outputs import CURVES, METRICS, clear_gathered

_SHOWN = {"return_mean", "return_std", "success", "random_return_mean", "state_distance"}  # few enough for a terminal


def gather_results(study: Study) -> int:
    """Write `results/`, drop the checkpoints of finished runs, and return how many those are."""
    for folder in (METRICS, CURVES):
        clear_gathered(study.root / folder)
        (study.root / folder).mkdir(parents=True, exist_ok=True)
    finished, freshness = 0, Freshness(study)
    for planned in study.runs:
        run = planned.read()
        if run is None or freshness.is_stale(planned.folder):
            continue
        name = planned.folder.relative_to(study.root / RUNS).as_posix()
        write_json(study.root / METRICS / f"{name}.json", run.metrics.model_dump(include=_SHOWN))
        if curve := run.curve():
            known = [row for row in curve if row["return_mean"] is not None]
            write_curve(study.root / CURVES / f"{name}.csv", known or curve)
        shutil.rmtree(work_folder(planned.folder), ignore_errors=True)
        finished += 1
    return finished
