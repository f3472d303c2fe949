"""Imports point one way: stages, then pipeline, then eairl."""

import ast
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent


def imported_by(path):
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.Import):
            yield from (alias.name.partition(".")[0] for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and not node.level:
            yield node.module.partition(".")[0]


@pytest.mark.parametrize(
    ("package", "uses", "forbidden"),
    [
        ("eairl", "torch", {"pipeline", "stages", "typer", "dvc", "yaml", "ruamel"}),
        ("pipeline", "eairl", {"stages", "typer", "torch"}),
        ("stages", "pipeline", {"torch", "h5py", "safetensors"}),
    ],
)
def test_imports_point_one_way(package, uses, forbidden):
    imports = {path: set(imported_by(path)) for path in (ROOT / package).rglob("*.py")}
    assert any(uses in names for names in imports.values())
    assert {path: names & forbidden for path, names in imports.items() if names & forbidden} == {}
