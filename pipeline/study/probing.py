"""Trying each environment before any training, to learn which files and packages it loads."""

import importlib
import multiprocessing
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from pydantic import BaseModel

import eairl
from eairl.envs import EnvRef
from eairl.errors import EairlError
from eairl.user_modules import import_user_module
from pipeline.artifacts.loading import recording_loads

# Imported before any probe, so that what they import is not put down to an environment.
_SHARED = ("eairl.evaluation", "eairl.envs.mujoco_simulator", "gymnasium.envs.mujoco")


class Probe(BaseModel):
    modules: list[str]
    env: EnvRef


class Findings(BaseModel):
    code: list[Path] = []
    files: list[Path] = []
    packages: dict[str, str] = {}


def try_out(probes: Iterable[Probe]) -> dict[str, Findings]:
    """By each probe's JSON. A module is imported only once in a process, so each probe gets a process of its own."""
    distinct = {probe.model_dump_json(): probe for probe in probes}
    if not distinct:
        return {}
    with tempfile.TemporaryDirectory() as scratch:
        files = {text: Path(scratch, f"{place}.json") for place, text in enumerate(distinct)}
        for text, file in files.items():
            file.write_text(text, "utf-8")
        done = subprocess.run([sys.executable, "-P", "-m", __name__, *files.values()], capture_output=True)
        for text, file in files.items():
            if not _answer(file).exists():
                last_words = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
                raise EairlError(f"Playing an episode of {distinct[text].env.id} ended Python. {last_words}")
        return {text: Findings.model_validate_json(_answer(file).read_bytes()) for text, file in files.items()}


def _answer(file: Path) -> Path:
    return file.with_suffix(".answer")


def _probe(file: Path) -> None:
    probe = Probe.model_validate_json(file.read_bytes())
    # The stage that meets the same error explains it.
    with recording_loads() as loads, suppress(Exception):
        for module in probe.modules:
            import_user_module(module)
        eairl.evaluate(None, probe.env, 1, threads=1)
    # A library may open these in C.
    named = [value for value in probe.env.kwargs.values() if isinstance(value, str) and os.path.isfile(value)]
    files = loads.files() | {Path(name).resolve() for name in named}
    findings = Findings(code=sorted(loads.code()), files=sorted(files), packages=loads.packages())
    _answer(file).write_text(findings.model_dump_json(), "utf-8")


if __name__ == "__main__":
    for shared in _SHARED:
        importlib.import_module(shared)
    for name in sys.argv[1:]:
        process = multiprocessing.get_context("fork").Process(target=_probe, args=(Path(name),))
        process.start()
        process.join()
