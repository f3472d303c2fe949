"""Every run's metrics and curve, gathered for `dvc metrics` and `dvc plots`."""

import shutil
from typing import Any

from pipeline.publishing import publishing, work_folder
from pipeline.runs import write_curve, write_json
from pipeline.study.expanding import RUNS, Study

RESULTS = "results"


def gather_results(study: Study) -> int:
    """Write `results/`, drop the checkpoints of finished runs, and return how many those are."""
    metrics: dict[str, Any] = {}
    with publishing(study.root / RESULTS / "curves", "curves") as curves:
        for planned in study.runs:
            run = planned.read()
            if run is None:
                continue
            name = planned.folder.relative_to(study.root / RUNS).as_posix()
            # With no true reward, the distance from the demonstrations' states is what there is to compare.
            shown = "return_mean" if run.description.true_reward else "state_distance"
            metrics[name] = {shown: getattr(run.metrics, shown)}
            rows = [row for row in run.curve() if row["return_mean"] is not None]
            if rows:
                write_curve(curves / f"{name}.csv", rows)
            shutil.rmtree(work_folder(planned.folder), ignore_errors=True)
    write_json(study.root / RESULTS / "metrics.json", metrics)
    return len(metrics)
