"""Imports point one way: stages, pipeline, eairl; and inside eairl: irl, rewards, rl, envs."""

import ast
from collections import defaultdict
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
PACKAGES = ("stages", "pipeline", "eairl")
INSIDE_EAIRL = ("eairl.irl", "eairl.rewards", "eairl.rl", "eairl.envs")


def sources(package):
    return {path: ast.parse(path.read_bytes()) for path in (ROOT / package.replace(".", "/")).rglob("*.py")}


def imported_by(path, tree):
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            package = path.relative_to(ROOT).parts[: -node.level] if node.level else ()
            yield from (".".join(filter(None, [*package, node.module, alias.name])) for alias in node.names)


def importers(package, *wanted):
    prefixes = tuple(f"{name}." for name in wanted)
    return {
        path.relative_to(ROOT).as_posix()
        for path, tree in sources(package).items()
        if any(f"{name}.".startswith(prefixes) for name in imported_by(path, tree))
    }


@pytest.mark.parametrize("layers", [PACKAGES, INSIDE_EAIRL])
def test_imports_point_one_way(layers):
    for place, layer in enumerate(layers[1:], 1):
        assert importers(layers[place - 1], layer)
        assert importers(layer, *layers[:place]) == set()


@pytest.mark.parametrize(
    ("package", "forbidden"),
    [
        ("eairl", ("typer", "dvc")),
        ("pipeline", ("typer", "torch")),
        ("stages", ("torch", "h5py", "safetensors", "dvc")),
        ("pipeline.artifacts", ("pipeline.commands", "pipeline.study", "pipeline.scheduler", "pipeline.report")),
    ],
)
def test_a_package_leaves_alone_what_is_not_its_job(package, forbidden):
    assert importers(package, *forbidden) == set()


def test_only_the_scheduler_uses_dvcs_internals():
    assert {name.rpartition("/")[0] for name in importers("pipeline", "dvc")} == {"pipeline/scheduler"}


def test_no_two_modules_or_classes_share_a_name():
    """`stages` names its modules after the commands, and several of eairl's packages have their own `settings`."""
    places = defaultdict(list)
    for package in PACKAGES:
        for path, tree in sources(package).items():
            names = [node.name for node in tree.body if isinstance(node, ast.ClassDef)]
            for name in names + [path.name] * (package == "pipeline"):
                if not name.startswith("_"):
                    places[name].append(path.relative_to(ROOT).as_posix())
    shared = [paths for paths in places.values() if len(paths) > 1]
    assert [paths for paths in shared if not all(path.startswith("eairl/") for path in paths)] == []
