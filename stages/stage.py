"""`eairl stage`, which dvc.yaml calls."""

from typing import Literal

from stages.options import Threads
from stages.printing import print_demos, print_run
from stages.progress import progress_meter


def stage(
    kind: Literal["watch", "plan", "expert", "demos", "train", "reference", "transfer", "extra_transfer", "results"],
    file: str = "",
    task: str = "",
    target: str = "",
    method: str = "",
    count: str = "",
    seed: str = "",
    extra: str = "",
    threads: Threads = None,
) -> None:
    """Run one stage of the study in this folder."""
    from pipeline.artifacts.runs import Run
    from pipeline.study import load_study
    from pipeline.study.executing import run_stage
    from pipeline.study.gathering import gather_results
    from pipeline.study.plan import write_plan
    from pipeline.study.watching import watch

    if kind == "watch":
        watch(file)
    elif kind == "plan":
        study = load_study()
        write_plan(study)
        print(f"Planned {len(study.runs)} runs")
    elif kind == "results":
        print(f"Gathered {gather_results(load_study())} runs")
    else:
        names = {"task": task, "target": target, "method": method, "count": count, "seed": seed, "extra": extra}
        with progress_meter(kind) as meter:
            made = run_stage(kind, names, threads, meter.on_progress)
        if made is None:
            print("Nothing to do: params.yaml leaves this run out")
        elif isinstance(made, Run):
            print_run(made)
        else:
            print_demos(made, f"the demonstrations of {task}")
