import json
import re
from html.parser import HTMLParser
from xml.etree import ElementTree

import numpy as np
import pytest
from markdown_it import MarkdownIt

from eairl import EairlError
from pipeline.report import charts, learned_rewards, plots
from pipeline.report.document import Cell, Heading, Paragraph, ReportTable
from pipeline.report.markdown import to_markdown
from pipeline.report.outcomes import read_results
from pipeline.report.page import to_html
from pipeline.report.writing import write_report

MAZE = {"tasks": {"maze": "eairl/PointMazeRight-v0"}, "targets": {"maze/left": "eairl/PointMazeLeft-v0"}}


class Parsed(HTMLParser):
    def __init__(self, page):
        super().__init__()
        self.tags, self.attributes, self.texts = set(), [], []
        self.feed(page)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.attributes += attributes

    def handle_data(self, text):
        self.texts.append(text)


def report_of(study):
    write_report(study.root)
    folder = study.root / "report"
    return {path.relative_to(folder).as_posix(): path.read_text() for path in folder.rglob("*") if path.is_file()}


def test_the_report_is_whole_self_contained_and_the_same_each_time(finished):
    study = finished(**MAZE)
    files = report_of(study)
    figures = ["maze/curves", "maze/inputs", "maze/rewards", "maze/left/curves", "maze/left/rewards"]
    assert re.findall(r"\]\((.*)\)", files["report.md"]) == [f"figures/{name}.svg" for name in figures]
    assert all(ElementTree.fromstring(files[f"figures/{name}.svg"]).tag.endswith("svg") for name in figures)

    page = Parsed(files["report.html"])
    assert files["report.html"].count("<svg") == len(figures) and "script" not in page.tags
    assert all(link.startswith(("#", "data:")) for name, link in page.attributes if name.endswith(("href", "src")))
    ids = [value for name, value in page.attributes if name == "id"]
    assert len(ids) == len(set(ids))

    summary = json.loads(files["report.json"])
    assert summary["transfer"]["maze/left"]["methods"]["eairl"]["all"]["score"]["value"] == pytest.approx(0.6)
    imitation = summary["imitation"]["maze"]["methods"]
    assert 0 < imitation["eairl"]["all"]["epic"]["value"] < 1 and imitation["gail"]["all"]["epic"] is None
    assert report_of(study) == files


def test_the_true_map_peaks_at_the_goal_and_has_the_targets_wall(finished):
    true, *learned = learned_rewards.reward_maps(read_results(finished(**MAZE)).transfer[0])
    row, column = np.unravel_index(true.values.argmax(), true.values.shape)
    assert -0.1 + 0.7 * np.array([column, row]) / len(true.values) == pytest.approx([0.3, 0.5], abs=0.02)
    assert (-0.1, 0.3, 0.4, 0.3) in true.walls
    assert [shown.title for shown in learned] == ["eairl, seed 1", "eairl, seed 2"]
    assert learned[0].paths[0][0] == pytest.approx([0.3, 0])


def test_a_study_without_a_true_reward_reports_what_it_can(finished):
    files = report_of(finished(tasks={"swing": {"env": "Pendulum-v1", "demos": "mine.npz", "true_reward": False}}))
    assert "| eairl | 0.375 | \\[0.250, 0.500\\] | 0.250 | 0.500 |" in files["report.md"]
    assert "State distance" in files["figures/swing/curves.svg"] and "figures/swing/inputs.svg" in files
    row = json.loads(files["report.json"])["imitation"]["swing"]["methods"]["eairl"]["all"]
    assert row["return"] is row["score"] is row["epic"] is None


def test_score_is_plotted_against_the_number_of_demonstrations(finished):
    def returns(run):
        return {None: -200, "all": -280, 1: -800, 5: -600}[run.count]

    study = finished(returns, demonstrations=["all", 1, 5], methods=["gail"], targets={})
    results = read_results(study)
    (line,) = plots.against_demonstrations(results, results.imitation[0]).lines
    assert line.x.tolist() == [1, 5, 20] and line.mean == pytest.approx([0.25, 0.5, 0.9])
    files = report_of(study)
    assert "| gail | 0.90 (−280) | 0.25 (−800) | 0.50 (−600) |" in files["report.md"]
    assert "figures/swing/demonstrations.svg" in files


def test_a_study_that_has_not_run_lists_every_run_as_missing(planned):
    study = planned(demonstrations=[1, 5])
    files = report_of(study)
    assert list(json.loads(files["report.json"])["missing"].values()) == ["missing"] * len(study.runs)
    assert "| runs/swing/train/gail/5-seed2 | *missing* |" in files["report.md"]


def test_a_report_folder_of_the_users_own_is_kept(planned, tmp_path):
    (tmp_path / "report").mkdir()
    (tmp_path / "report" / "report.md").write_text("mine")
    with pytest.raises(EairlError, match="no eairl command wrote"):
        write_report(planned().root)
    assert (tmp_path / "report" / "report.md").read_text() == "mine"


@pytest.mark.parametrize("text", ["<b>x</b> &amp; y", "a|b *c* _d_ `e` [f](g) ~~h~~", r"$\alpha$ #1f2328", "速度"])
def test_users_text_stays_text(text):
    blocks = [Heading(1, text), Paragraph(text), ReportTable([text], [[Cell(text)]])]
    from_markdown = Parsed(MarkdownIt("js-default", {"html": True}).render(to_markdown(blocks)))
    assert from_markdown.texts.count(text) == 4
    assert Parsed(to_html(blocks)).texts.count(text) >= 5
    svg = charts.ranking_chart("inputs", "", [charts.Ranking("a\x1bb", 0, {text: [1.0]})]).svg
    assert {text, "a b"} <= set(ElementTree.fromstring(svg).itertext())
