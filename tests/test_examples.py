"""Each page's Python examples run, top to bottom, in an empty folder."""

import re
from pathlib import Path

import pytest

import eairl.envs.budgets
from eairl.rl.networks import one_torch_thread
from eairl.rl.settings import RLSettings

ROOT = Path(__file__).parent.parent
SMALL_SEARCH = {"search": {"restarts": 1, "scouts": 0}}
FENCE = re.compile(r"^```python\n(.*?)^```", re.DOTALL | re.MULTILINE)
PAGES = [
    page for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))] if FENCE.search(page.read_text("utf-8"))
]


@pytest.fixture(autouse=True)
def small_budgets(monkeypatch):
    resolve = eairl.envs.budgets.resolve

    def capped(kind, *layers):
        return resolve(kind, *layers, {"steps": 2048}, SMALL_SEARCH if kind is RLSettings else None)

    monkeypatch.setattr(eairl.envs.budgets, "resolve", capped)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
@one_torch_thread()  # Stable-Baselines3 crawls if its threads must share cores with other tests
def test_the_examples_run(page, users_folder):
    text, names = page.read_text("utf-8"), {"__name__": "__main__"}
    for fence in FENCE.finditer(text):
        if file := re.match(r"# file: (\S+)", fence[1]):
            Path(file[1]).write_text(fence[1], "utf-8")
        lines_above = "\n" * text.count("\n", 0, fence.start(1))  # so that a traceback points into the page
        code = compile(lines_above + fence[1], page, "exec")
        if not file:
            exec(code, names)
