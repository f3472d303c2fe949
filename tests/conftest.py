import ctypes.util
import os
import sys

import gymnasium
import pytest

from eairl.envs.budgets import BUDGETS
from eairl.envs.registry import NAMES, SUCCESS, TASKS
from eairl.irl.methods import METHODS
from pipeline.artifacts import loading


@pytest.fixture
def users_folder(tmp_path, monkeypatch):
    """An empty working folder. Its modules, and the environments and methods added meanwhile, are forgotten after."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", sys.path.copy())
    monkeypatch.setattr(loading, "_READ_ON_IMPORT", set())
    registries = [
        (registry, registry.copy()) for registry in (gymnasium.registry, TASKS, METHODS, BUDGETS, NAMES, SUCCESS)
    ]
    yield tmp_path
    for registry, before in registries:
        for name in registry.keys() - before.keys():
            del registry[name]
        registry.update(before)
    for path in tmp_path.glob("*.py"):
        for name in (path.stem, f"_user_{path.stem}"):
            if getattr(sys.modules.get(name), "__file__", None) == str(path):
                del sys.modules[name]


@pytest.fixture
def opengl():
    """For a test that draws MuJoCo. CI installs OSMesa and sets REQUIRE_OPENGL, so that nothing is skipped there."""
    if sys.platform == "linux" and not ctypes.util.find_library("OSMesa") and not os.environ.get("REQUIRE_OPENGL"):
        pytest.skip("drawing MuJoCo needs OSMesa: apt install libosmesa6")
