"""Plain output that the commands share."""

import json
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from eairl.demos.data import Demos
    from pipeline.artifacts.runs import Run


def printable(text: object) -> str:
    """`text` with control characters spelled out, so that a file's words cannot drive the terminal."""
    return "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in str(text))


def print_json(content: Mapping[str, Any]) -> None:
    print(json.dumps(content, indent=2, allow_nan=False))


def print_rows(rows: Mapping[str, object]) -> None:
    """Labels and values in two columns, leaving out those with no value."""
    width = max(map(len, rows))
    for label, value in rows.items():
        if value is not None:
            print(printable(f"{label:<{width}}  {value}"))


def return_in_words(metrics: Mapping[str, Any]) -> str:
    if metrics["return_mean"] is None:
        return "unknown (no true reward)"
    return f"{metrics['return_mean']:,.2f} ± {metrics['return_std']:,.2f} over {metrics['episodes']:,} episodes"


def print_run(run: Run) -> None:
    """What a command that learns says when it is done."""
    if run.description.command == "transfer" and not run.has_reward:
        print(printable(f"{run.description.method} learns no reward, so its policy was moved over unchanged."))
    metrics = run.metrics
    print(printable(f"Wrote {run.folder}: return {return_in_words(metrics.model_dump())}"))
    if metrics.success is not None:
        print(f"Success: {metrics.success:,.2f}")
    old = {"return": metrics.unchanged_return_mean, "success": metrics.unchanged_success}
    if run.has_reward and (known := [f"{name} {value:,.2f}" for name, value in old.items() if value is not None]):
        print(f"The old policy, unchanged: {', '.join(known)}")


def print_demos(demos: Demos, out: object) -> None:
    mean = "unknown" if demos.return_mean is None else f"{demos.return_mean:,.2f}"
    print(printable(f"Wrote {out}: {len(demos.episodes):,} episodes, {demos.steps:,} steps, mean return {mean}"))
