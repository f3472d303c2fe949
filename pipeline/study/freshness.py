"""Whether an output is still what `params.yaml` and the user's files ask for. Edits to eairl are DVC's to notice."""

import functools
import hashlib
import json
from contextlib import suppress
from pathlib import Path

from pipeline.artifacts.fingerprints import hash_path
from pipeline.artifacts.publishing import read_manifest
from pipeline.artifacts.runs import is_run, read_run
from pipeline.study.expanding import RUNS, Study
from pipeline.study.params import PARAMS
from pipeline.study.plan import PLAN
from pipeline.study.requests import Request, requests


class Freshness:
    def __init__(self, study: Study) -> None:
        self._root = study.root
        self._requests = {planned.folder: request for planned, request in requests(study)}
        self._hash = functools.cache(hash_path)
        self.is_stale = functools.cache(self._is_stale)

    def _is_stale(self, folder: Path) -> bool:
        """An input that is not there, as in a clone without the data, is not held against an output."""
        request = self._requests[folder]
        if any(self.is_stale(self._root / name) for name in request.earlier_outputs()):
            return True
        if is_run(folder) and read_run(folder).reward_edited:
            return True
        if origin := read_manifest(folder).get("origin"):
            as_asked = origin["request"] == request.fingerprint()
            inputs = {self._root / name: digest for name, digest in origin["inputs"].items()}
        elif is_run(folder):
            as_asked, inputs = self._from_description(folder, request)
        else:
            return False
        return not as_asked or any(path.exists() and self._hash(path) != digest for path, digest in inputs.items())

    def _from_description(self, folder: Path, request: Request) -> tuple[bool, dict[Path, str]]:
        """For a run whose manifest names no origin: one from eairl 0.1.0, or one made by hand."""
        made, asked = read_run(folder).description, request.arguments
        as_asked = (
            made.env.model_dump(mode="json") == request.env.model_dump(mode="json")
            and made.method == asked.get("method", made.method)
            and made.true_reward == asked.get("true_reward", True)
            and (made.settings in ({}, asked["settings"]) or made.settings == self._settings_as_planned(folder))
        )
        source = self._root.joinpath(*request.earlier_outputs())
        return as_asked, {source if name == "demos" else source / name: digest for name, digest in made.inputs.items()}

    def _settings_as_planned(self, folder: Path) -> object:
        """What this very `params.yaml` meant under the defaults of the eairl that ran it."""
        with suppress(OSError, ValueError, KeyError):
            params = hashlib.md5((self._root / PARAMS).read_bytes(), usedforsecurity=False).hexdigest()
            if params.encode() in (self._root / "dvc.lock").read_bytes():
                plan = self._root / PLAN / f"{folder.relative_to(self._root / RUNS)}.json"
                return json.loads(plan.read_bytes())["arguments"]["settings"]
        return None
