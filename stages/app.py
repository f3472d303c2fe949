"""The `eairl` program. Command modules import the library inside their functions, so that `--help` is quick."""

import atexit
import gc
import importlib
import sys
import traceback
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import typer

from stages.printing import printable

# Each is a module of this package that holds a function of the same name.
COMMANDS = (
    "expert",
    "record",
    "ingest",
    "inspect",
    "train",
    "check",
    "transfer",
    "evaluate",
    "render",
    "export",
    "report",
    "run",
    "init",
)
BAD_INPUT = 2

app = typer.Typer(add_completion=False, rich_markup_mode=None, pretty_exceptions_enable=False)
for _name in (*COMMANDS, "stage"):
    app.command(_name, hidden=_name not in COMMANDS)(getattr(importlib.import_module(f"stages.{_name}"), _name))


def _print_version(wanted: bool) -> None:
    if wanted:
        from eairl import __version__

        print(f"eairl {__version__}")
        raise typer.Exit


@app.callback(context_settings={"help_option_names": ["--help", "-h"], "max_content_width": 120})
def _program(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """Learn a reward from demonstrations, and train new policies on it when the robot or its world changes."""


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command and return its exit code."""
    # Searching torch's many objects for garbage, during its import and again at the exit, took most of a second.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    arguments = list(sys.argv[1:] if arguments is None else arguments) or ["--help"]
    try:
        return app(arguments, prog_name="eairl", standalone_mode=False) or 0
    except Exception as error:
        message = _explain(error)
        if message is None:
            raise
        for line in _users_frames(error):
            print(printable(line), file=sys.stderr)
        print("Error:", "\n".join(map(printable, message.splitlines())), file=sys.stderr)
        return BAD_INPUT


def _explain(error: Exception) -> str | None:
    """The message for a fault that the user can mend, or None for a fault of ours."""
    from typer.exceptions import TyperException

    from eairl.errors import EairlError

    if isinstance(error, EairlError):
        return str(error)
    if isinstance(error, TyperException):
        context = getattr(error, "ctx", None)
        return f"{error.format_message()}\nSee `{context.command_path if context else 'eairl'} --help`."
    if isinstance(error, OSError) and error.strerror:
        return f"{error.strerror}{f': {error.filename}' if error.filename else ''}. Mend that and run again."
    if isinstance(error, MemoryError):
        return "Out of memory. Use smaller settings or fewer episodes."
    if _users_frames(error):
        return f"Your code raised {type(error).__name__}: {error}"
    return None


def _users_frames(error: BaseException) -> list[str]:
    """The lines of the traceback that lie in the user's own code, for the error that all others came of."""
    from eairl.user_modules import is_users_code

    while error.__cause__:
        error = error.__cause__
    frames = [frame for frame in traceback.extract_tb(error.__traceback__) if is_users_code(Path(frame.filename))]
    return "".join(traceback.format_list(frames)).splitlines()
