"""Every run's metrics and curve, gathered for `dvc metrics` and `dvc plots`."""

import shutil
from typing import Any

from pipeline.publishing import work_folder
from pipeline.runs import write_curve, write_json
from pipeline.study.expanding import RUNS, Study

RESULTS = "results"


def gather_results(study: Study) -> int:
    """Write `results/`, drop the checkpoints of finished runs, and return how many those are."""
    metrics: dict[str, Any] = {}
    for planned in study.runs:
        run = planned.read()
        if run is None:
            continue
        name = planned.folder.relative_to(study.root / RUNS).as_posix()
        # With no true reward, the distance from the demonstrations' states is what there is to compare.
        shown = "return_mean" if run.description.true_reward else "state_distance"
        metrics[name] = {shown: getattr(run.metrics, shown)}
        if curve := run.curve():
            known = [row for row in curve if row["return_mean"] is not None]
            write_curve(study.root / RESULTS / "curves" / f"{name}.csv", known or curve)
        shutil.rmtree(work_folder(planned.folder), ignore_errors=True)
    write_json(study.root / RESULTS / "metrics.json", metrics)
    return len(metrics)
