"""The Python function behind each command: folders in, folders out."""

from pipeline.commands.evaluating import evaluate, inspect_run
from pipeline.commands.ingesting import ingest
from pipeline.commands.learning import Resuming, expert, train, transfer
from pipeline.commands.recording import record

__all__ = ["Resuming", "evaluate", "expert", "ingest", "inspect_run", "record", "train", "transfer"]
