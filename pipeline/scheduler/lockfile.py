"""Writing dvc.lock as `dvc repro` would have, whatever order the stages finish in.

DVC's own writer parses and rewrites the whole file in place after each stage: a kill can truncate it, and a study's
bookkeeping grows with the square of its size.
"""

from functools import cached_property
from pathlib import Path
from typing import Any

from dvc.stage import PipelineStage
from dvc.stage.serialize import to_single_stage_lockfile
from dvc.utils.serialize import dumps_yaml

from eairl.files import write_atomically

_STAGES_LINE = "stages:\n"


class Lockfile:
    def __init__(self, stages: list[PipelineStage]) -> None:
        """`stages` are those of one dvc.yaml, in the order that `dvc repro` takes them."""
        dvcfile = stages[0].dvcfile
        self._path = Path(dvcfile.path).with_suffix(".lock")
        self._before = dvcfile.lockfile_contents or {"schema": "2.0"}
        self._names = list(dict.fromkeys([*self._before.get("stages", {}), *(stage.name for stage in stages)]))

    @cached_property
    def _entries(self) -> dict[str, str]:
        return {name: _entry_text(name, entry) for name, entry in self._before.get("stages", {}).items()}

    def record(self, stage: PipelineStage) -> None:
        self._entries[stage.name] = _entry_text(stage.name, to_single_stage_lockfile(stage))
        header = dumps_yaml({key: value for key, value in self._before.items() if key != "stages"})
        entries = "".join(self._entries.get(name, "") for name in self._names)
        write_atomically(self._path, (header + _STAGES_LINE + entries).encode())


def _entry_text(name: str, entry: dict[str, Any]) -> str:
    # Dumped at its true depth, because indentation decides where long lines fold.
    return dumps_yaml({"stages": {name: entry}}).removeprefix(_STAGES_LINE)
