"""Plain output that the commands share."""

import json
from collections.abc import Mapping
from typing import Any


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
