"""The Python function behind each command: folders in, folders out."""

from pipeline.commands.evaluating import evaluate, inspect_run
from pipeline.commands.exporting import export
from pipeline.commands.ingesting import ingest
from pipeline.commands.initialising import init_study
from pipeline.commands.learning import Resuming, expert, train, transfer
from pipeline.commands.recording import record
from pipeline.commands.running import run_study

__all__ = [
    "Resuming",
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
