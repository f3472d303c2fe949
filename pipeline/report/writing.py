"""The function behind `eairl report`."""

from pathlib import Path

from eairl.files import write_atomically
from eairl.rl.networks import one_torch_thread
from pipeline.artifacts.publishing import publishing
from pipeline.artifacts.runs import write_json
from pipeline.report.content import describe
from pipeline.report.document import Figure
from pipeline.report.learned_rewards import epic_distances
from pipeline.report.markdown import figure_path, to_markdown
from pipeline.report.outcomes import Results, read_results
from pipeline.report.page import to_html
from pipeline.report.summary import summarise
from pipeline.study import load_study

FOLDER, MARKDOWN, PAGE, SUMMARY = "report", "report.md", "report.html", "report.json"


def write_report(root: str | Path = ".", out: str | Path | None = None) -> Results:
    """Report on the study in `root`, by default into its `report` folder. Runs that are not there are marked."""
    results = read_results(load_study(root))
    with publishing(out or Path(root) / FOLDER, "report") as folder, one_torch_thread():
        epic = {task.name: epic_distances(task) for task in results.imitation}
        blocks = describe(results, epic)
        figures = {figure_path(block): block.svg for block in blocks if isinstance(block, Figure)}
        for name, text in {MARKDOWN: to_markdown(blocks), PAGE: to_html(blocks), **figures}.items():
            write_atomically(folder / name, text.encode())
        write_json(folder / SUMMARY, summarise(results, epic))
    return results
