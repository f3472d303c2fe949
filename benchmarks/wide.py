"""Every command and its Python function, on a small input and on a ten times larger one, away from the tuned tasks.

A command's time includes its imports. A function is called in this process, after them.
"""

import shutil
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import eairl
from benchmarks import experts
from benchmarks.datasets import write_flat_file
from benchmarks.measuring import Row, command, note, row, seconds
from benchmarks.studies import new_study
from pipeline import commands
from pipeline.commands.filming import render_runs
from pipeline.commands.initialising import init_study
from pipeline.commands.running import run_study
from pipeline.report.writing import write_report
from pipeline.scheduler.status import State

_BATCHED, _UNBATCHED = "Swimmer-v5", "Acrobot-v1"
_STEPS, _EPISODES, _FRAMES, _FLAT_STEPS = 8_192, 10, 10, 100_000
_WIDTHS = {1: 64, 10: 220}  # about ten times the weights
_GROWTH = 12


class Call(NamedTuple):
    """One job, as a command and as a function."""

    arguments: list[object]
    function: Callable[[], object]
    cwd: Path | None = None


Case = Callable[[int, Path], Call]
"""From a scale, 1 or 10, and a path that is free for the output. Making a case is not timed."""


def measure(only: str = "") -> list[Row]:
    """The cases whose names contain `only`."""
    with tempfile.TemporaryDirectory() as scratch:
        source = Path(scratch, "source")
        commands.train(experts.demos(_BATCHED, _EPISODES), source, "eairl", settings={"steps": _STEPS})
        rows = [
            _time(name, case, Path(scratch, "case")) for name, case in _cases(source, Path(scratch)) if only in name
        ]
        return [*rows, _time_init(Path(scratch))]


def _time(name: str, case: Case, folder: Path) -> Row:
    note(f"Timing {name}")

    def timed(scale: int, as_command: bool) -> float:
        folder.mkdir()
        call = case(scale, folder / "out")
        taken = seconds((lambda: command(*call.arguments, cwd=call.cwd)) if as_command else call.function)
        shutil.rmtree(folder)
        return taken

    by_command, by_function = ([timed(scale, as_command) for scale in (1, 10)] for as_command in (True, False))
    growth = by_function[1] / by_function[0]
    value = "command {:.1f} → {:.1f} s; function {:.2f} → {:.2f} s ({:.1f}×)".format(*by_command, *by_function, growth)
    return row(name, value, f"at most {_GROWTH}×", growth <= _GROWTH, command=by_command, function=by_function)


def _time_init(scratch: Path) -> Row:
    by_command = seconds(lambda: command("init", scratch / "by-command"))
    by_function = seconds(lambda: init_study(scratch / "by-function"))
    value = f"command {by_command:.1f} s; function {by_function:.2f} s"
    return row("`init`, which has no input", value, command=by_command, function=by_function)


def _cases(source: Path, scratch: Path) -> Iterator[tuple[str, Case]]:
    """`source` is a run with a reward."""
    steps, episodes = f"{_STEPS:,} → {10 * _STEPS:,} steps", f"{_EPISODES} → {10 * _EPISODES} episodes"
    widths = f"layers of {_WIDTHS[1]} → {_WIDTHS[10]}"

    def on(env: str) -> Iterator[tuple[str, Case]]:
        yield f"`expert` on {env}, {steps}", lambda n, out: _expert(env, out, {"steps": n * _STEPS})
        yield f"`record` on {env}, {episodes}", lambda n, out: _record(env, out, n * _EPISODES)
        yield f"`train` on {env}, {steps}", lambda n, out: _train(env, 1, out, {"steps": n * _STEPS})
        yield f"`evaluate` on {env}, {episodes}", lambda n, _: _evaluate(env, n * _EPISODES)

    yield from on(_BATCHED)
    yield from on(_UNBATCHED)
    yield f"`train` on {_BATCHED}, {episodes}", lambda n, out: _train(_BATCHED, n, out, {"steps": _STEPS})
    yield f"`train` on {_BATCHED}, {widths}", lambda n, out: _train(_BATCHED, 1, out, _widened(_WIDTHS[n]))
    yield f"`transfer` on {_BATCHED}, {steps}", lambda n, out: _transfer(source, out, {"steps": n * _STEPS})
    yield f"`check` on {_BATCHED}, {steps}", lambda n, _: _check(source, 1, {"steps": n * _STEPS})
    yield f"`check` on {_BATCHED}, {episodes}", lambda n, _: _check(source, n, {"steps": _STEPS})
    yield f"`export`, {widths}", lambda n, out: _export(out, _widened(_WIDTHS[n]))
    yield f"`inspect` of a run, {widths}", lambda n, out: _inspect_run(out, _widened(_WIDTHS[n]))
    yield f"`ingest`, {_FLAT_STEPS:,} → {10 * _FLAT_STEPS:,} steps", lambda n, out: _ingest(out, n * _FLAT_STEPS)
    yield f"`inspect`, {episodes}", lambda n, _: _inspect(n * _EPISODES, replay=False)
    yield f"`inspect --replay`, {episodes}", lambda n, _: _inspect(n * _EPISODES, replay=True)
    yield f"`render`, {_FRAMES} → {10 * _FRAMES} steps", lambda n, out: _render(source, out, n * _FRAMES)
    yield "`run` of a tiny study, 1 → 10 seeds", lambda n, out: _run(out, n, scratch / f"study-{n}")
    yield "`report` on that study, 1 → 10 seeds", lambda n, out: _report(out, n, scratch / f"study-{n}")


def _widened(width: int) -> dict[str, Any]:
    return {"steps": 2 * _STEPS, "ppo.hidden": [width, width], "discriminator.hidden": [width, width]}


def _options(out: Path, settings: dict[str, Any]) -> list[object]:
    return ["--out", out, *(f"--set={key}={value}" for key, value in settings.items())]


def _expert(env: str, out: Path, settings: dict[str, Any]) -> Call:
    return Call(["expert", env, *_options(out, settings)], lambda: commands.expert(env, out, settings))


def _record(env: str, out: Path, episodes: int) -> Call:
    run = experts.expert(env)
    return Call(["record", run, "--episodes", episodes, "--out", out], lambda: commands.record(run, out, episodes))


def _train(env: str, demos_scale: int, out: Path, settings: dict[str, Any]) -> Call:
    demos = experts.demos(env, demos_scale * _EPISODES)
    return Call(["train", demos, *_options(out, settings)], lambda: commands.train(demos, out, settings=settings))


def _transfer(run: Path, out: Path, settings: dict[str, Any]) -> Call:
    return Call(["transfer", run, *_options(out, settings)], lambda: commands.transfer(run, out, settings=settings))


def _check(run: Path, demos_scale: int, settings: dict[str, Any]) -> Call:
    demos = experts.demos(_BATCHED, demos_scale * _EPISODES)
    arguments = ["check", run, "--demos", demos, *(f"--set={key}={value}" for key, value in settings.items())]
    return Call(arguments, lambda: commands.check(run, demos, settings=settings))


def _unchecked_run(folder: Path, settings: dict[str, Any]) -> Path:
    commands.train(experts.demos(_BATCHED, _EPISODES), folder, settings=settings | {"formula.check": False})
    return folder


def _export(out: Path, settings: dict[str, Any]) -> Call:
    run = _unchecked_run(out.with_name("run"), settings)
    return Call(["export", run, "--out", out], lambda: commands.export(run, out))


def _inspect_run(out: Path, settings: dict[str, Any]) -> Call:
    run = _unchecked_run(out, settings)
    return Call(["inspect", run], lambda: commands.inspect_run(run))


def _evaluate(env: str, episodes: int) -> Call:
    run = experts.expert(env)
    return Call(["evaluate", run, "--episodes", episodes], lambda: commands.evaluate(run, episodes=episodes))


def _ingest(out: Path, steps: int) -> Call:
    source, env = write_flat_file(out, steps), experts.CHEETAH
    return Call(["ingest", source, "--env", env, "--out", out], lambda: commands.ingest(source, out, env))


def _inspect(episodes: int, replay: bool) -> Call:
    demos = experts.demos(_BATCHED, episodes)
    return Call(["inspect", demos, *["--replay"] * replay], lambda: eairl.inspect_demos(demos, replay=replay))


def _render(run: Path, out: Path, steps: int) -> Call:
    video = out.with_suffix(".mp4")
    return Call(["render", run, "--steps", steps, "--out", video], lambda: render_runs([run], video, steps=steps))


def _run(study: Path, seeds: int, kept: Path) -> Call:
    tiny = {"methods": {"eairl": {}}, "tasks": {"pendulum": {"env": "Pendulum-v1"}}, "targets": {}}
    new_study(study, tiny | {"seeds": list(range(seeds)), "settings": {"steps": 2048}})

    def run_and_keep() -> None:
        if failed := [stage for stage in run_study(study) if stage.state is State.FAILED]:
            raise RuntimeError(f"The study failed: {failed}")
        study.rename(kept)

    return Call(["run"], run_and_keep, study)


def _report(out: Path, seeds: int, study: Path) -> Call:
    if not study.exists():
        _run(out, seeds, study).function()
    return Call(["report", "--out", out], lambda: write_report(study, out), study)
