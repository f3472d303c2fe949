"""Printing the description of a dataset."""

import json
from typing import Any

from stages.printing import print_rows, printable

_COLUMNS_SHOWN = 30


def show(description: dict[str, Any]) -> None:
    found = description
    constant = found["constant_columns"]
    converted = (found["source_steps"], found["source_return_mean"]) != (found["steps"], found["return_mean"])
    print_rows(
        {
            "environment": found["env"] or "not named",
            "keyword arguments": found["kwargs"] or None,
            "changed world": found["world"] or None,
            "episodes": f"{found['episodes']:,} ({found['terminated']:,} with a true end)",
            "steps": f"{found['steps']:,}",
            "length": f"{found['length_mean']:,.1f} (from {found['length_min']:,} to {found['length_max']:,})",
            "return": _returns(found),
            "in the source": _source_totals(found) if converted else None,
            "observations": found["observation_space"],
            "actions": found["action_space"] if found["actions_known"] else "unknown",
            "constant columns": ", ".join(map(str, constant[:_COLUMNS_SHOWN]))
            + ", ..." * (len(constant) > _COLUMNS_SHOWN)
            or "none",
            "replay": _replay(found["replay"]) if "replay" in found else None,
        }
    )
    if found["provenance"]:
        print("\nProvenance")
        print_rows({f"  {key}": _compact(value) for key, value in found["provenance"].items()})
    if found["warnings"]:
        print()
    for message in found["warnings"]:
        print("Fault:" if message in found["faults"] else "Note:", printable(message))


def _returns(found: dict[str, Any]) -> str:
    if found["return_mean"] is None:
        return "unknown"
    mean, spread, low, high = (f"{found[f'return_{name}']:,.2f}" for name in ("mean", "std", "min", "max"))
    return f"{mean} ± {spread} (from {low} to {high})"


def _source_totals(found: dict[str, Any]) -> str:
    mean = found["source_return_mean"]
    return f"{found['source_steps']:,} steps" + ("" if mean is None else f", mean return {mean:,.2f}")


def _replay(replay: dict[str, Any] | None) -> str:
    if replay is None:
        return "not run, because of the faults"
    if replay["mode"] == "exact":
        return "every step matches the simulator" if replay["matches"] else "differs from the simulator"
    if replay["mode"] == "unavailable":
        return replay["reason"]
    return (
        f"one-step error over {replay['steps']:,} steps: median {replay['error_median']:.2g}, 99% under "
        f"{replay['error_p99']:.2g}, largest {replay['error_max']:.2g} "
        f"(episode {replay['worst']['episode']}, step {replay['worst']['step']})"
    )


def _compact(value: Any) -> str:
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    return text if len(text) <= 300 else text[:300] + "..."
