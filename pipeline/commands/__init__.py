"""The Python function behind each command: folders in, folders out."""

from pipeline.commands.checking import check
from pipeline.commands.evaluating import evaluate
from pipeline.commands.exporting import export
from pipeline.commands.ingesting import ingest
from pipeline.commands.initialising import init_study
from pipeline.commands.inspecting import inspect_run
from pipeline.commands.jobs import Resuming
from pipeline.commands.learning import expert, train
from pipeline.commands.recording import record
from pipeline.commands.running import run_study
from pipeline.commands.transferring import transfer

__all__ = [
    "Resuming",
    "check",
    "evaluate",
    "expert",
    "export",
    "ingest",
    "init_study",
    "inspect_run",
    "record",
    "run_study",
    "train",
    "transfer",
]
