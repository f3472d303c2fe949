import re
import runpy
from pathlib import Path

from eairl import World
from pipeline.artifacts.runs import Description, RunMetrics
from stages.app import COMMANDS

DOCS = Path(__file__).parents[2] / "docs"


def test_the_tables_match_the_code():
    tables = runpy.run_path(str(DOCS / "update_tables.py"))
    for path in tables["PAGES"]:
        page = path.read_text(encoding="utf-8")
        assert "<!-- table:" in page
        assert tables["updated"](page) == page, "Run `python docs/update_tables.py`."


def test_every_command_changed_world_and_stored_key_is_explained():
    explained = set(re.findall(r"`(?:eairl |world\.)?(\w+)", (DOCS / "commands.md").read_text(encoding="utf-8")))
    assert {*COMMANDS, *World.model_fields, *Description.model_fields, *RunMetrics.model_fields} - explained == set()
