"""What `eairl run` gains by running stages side by side, and how soon it finds that a large study is up to date."""

import shutil
import tempfile
import time
from pathlib import Path
from typing import Any

import yaml

from benchmarks.measuring import Row, command
from pipeline.commands.initialising import init_study
from pipeline.scheduler.dvc_project import open_project

_SPEED_UP, _ANSWER_SECONDS = 1.7, 10.0


def measure(steps: int | None = None, idle_seeds: int = 6) -> list[Row]:
    """`steps` shortens every run from its task's default."""
    with tempfile.TemporaryDirectory() as scratch:
        three_seeds = {"seeds": [0, 1, 2], "methods": {"eairl": {}}, "settings": {"steps": steps} if steps else {}}
        in_turn, side_by_side = (new_study(Path(scratch, name), three_seeds) for name in ("in_turn", "side_by_side"))
        slow, _ = _timed_run(in_turn, "-j", "1", "--threads", "1")
        fast, _ = _timed_run(side_by_side, "-j", "2")
        if (in_turn / "dvc.lock").read_bytes() != (side_by_side / "dvc.lock").read_bytes():
            raise RuntimeError("The two runs left different dvc.lock files. Did the source change between them?")

        large = new_study(Path(scratch, "large"), {"seeds": list(range(idle_seeds))})
        stages = _fill_with_copies(large, next(in_turn.glob("runs/*/train/*/*/metrics.json")).parent)
        idle, printed = _timed_run(large)
        if f"{stages} up to date" not in printed:
            raise RuntimeError(f"The large study had something to do:\n{printed}")
    return [
        {
            "measure": "A study of 3 seeds: `-j 2` against `-j 1 --threads 1`",
            "value": f"{slow / fast:.2f}× ({fast:.0f} s against {slow:.0f} s)",
            "target": f"{_SPEED_UP}×",
            "met": slow / fast >= _SPEED_UP,
        },
        {
            "measure": f"`eairl run` on {stages} stages with nothing to do",
            "value": f"{idle:.1f} s",
            "target": f"{_ANSWER_SECONDS:.0f} s",
            "met": idle <= _ANSWER_SECONDS,
        },
    ]


def new_study(folder: Path, changes: dict[str, Any]) -> Path:
    params = init_study(folder) / "params.yaml"
    params.write_text(yaml.safe_dump(yaml.safe_load(params.read_bytes()) | changes))
    return folder


def _timed_run(study: Path, *options: str) -> tuple[float, str]:
    started = time.perf_counter()
    printed = command("run", *options, cwd=study)
    return time.perf_counter() - started, printed


def _fill_with_copies(study: Path, run: Path) -> int:
    """Put every stage on record with a copy of one real run as its output, and count them.

    Finding that nothing is stale costs the same whatever the outputs say, and training them all would take long.
    """
    command("stage", "plan", cwd=study)
    with open_project(study) as project:
        for stage in project.stages:
            for output in (Path(out.fs_path) for out in stage.outs):
                output.parent.mkdir(parents=True, exist_ok=True)
                if output.suffix == ".json":
                    shutil.copyfile(run / "metrics.json", output)
                elif not output.exists():
                    shutil.copytree(run, output)
            stage.save_deps()
            project.record(stage)
        return len(project.stages)
