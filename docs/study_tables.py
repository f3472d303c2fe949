"""The rows of the docs' tables of results, from the studies' stored reports. `update_tables.py` writes them."""

import json
from pathlib import Path
from statistics import fmean
from typing import Any

Rows = list[list[str]]  # the first is the header

STUDIES = Path(__file__).parents[1] / "studies"
METHOD = "eairl_plus"
PAIRS = {
    "ant": "Ant → two legs shortened and weakened",
    "cheetah": "Half cheetah → two motors dead",
    "maze": "Maze → its wall on the other side",
    "pendulum": "Pendulum → twice the mass",
    "hopper": "Hopper → 1.5 times the mass",
    "walker": "Walker → one weak leg",
    "reach": "Reacher → longer, weaker and miswired",
    "arm": "Servo arm → other lengths, a weak servo",
    "push": "Pushing → a heavy puck",
    "crouch": "Crouching cheetah → two motors dead",
    "command": "Commanded cheetah → two motors dead",
    "turn": "Circling ant → two weak legs",
    "car": "Mountain car → motor reversed",
    "lander": "Lander → wind and more gravity",
    "course": "Course with a zone → a changed sideways motor",
    "ring": "Ring → heavier and slippery",
}
PARTS = {
    METHOD: "Nothing",
    "no_formula": "The formula, for the discriminator's reward",
    "no_mending": "Mending the formula during practice",
    "no_learned_terms": "Learned terms",
    "failures_kept": "Dropping failed demonstrations",
    "no_clone": "The clone, for adversarial imitation from random weights",
    "no_empowerment": "The clone, and empowerment too",
    "fresh": "The old policy, from the search",
    "no_scouts": "Scouts, from the search",
}


def _report(study: str) -> Any:
    return json.loads((STUDIES / study / "report" / "report.json").read_bytes())


def _score(value: float) -> str:
    return f"{value:.2f}".replace("-", "−")


def _return(value: float) -> str:
    return (f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}").replace("-", "−")


def _pairs(study: Any) -> dict[str, Any]:
    """By task, since each has one changed world."""
    return {name.partition("/")[0]: pair for name, pair in study["transfer"].items()}


def _columns(suite: Any) -> dict[str, list[float]]:
    """Each pair's mean score."""
    by_task = _pairs(suite)
    pairs = [by_task[name] for name in PAIRS]

    def of(demonstrations: str, measure: str = "score", extra: str | None = None) -> list[float]:
        methods = (pair["extra_transfers"][extra] if extra else pair["methods"] for pair in pairs)
        return [each[METHOD][demonstrations][measure]["value"] for each in methods]

    return {
        "20 demonstrations": of("twenty"),
        "3 demonstrations": of("three"),
        "20, of which 4 are unmarked failures": of("flawed"),
        "20, with fresh policies only": of("twenty", extra="fresh"),
        "The old policy, unchanged": of("twenty", "unchanged_score"),
    }


def headline() -> Rows:
    rows = [[name, _score(fmean(each)), _score(min(each))] for name, each in _columns(_report("suite")).items()]
    return [["Learned from", "Score after transfer", "The worst pair"], *rows]


def suite() -> Rows:
    report = _report("suite")
    (first, main), *others = _columns(report).items()
    rows = [["Learned on → used on", "Reference's return", first, "By seed", *(name for name, _ in others)]]
    for index, (name, words) in enumerate(PAIRS.items()):
        pair = _pairs(report)[name]
        by_seed = ", ".join(_score(each["score"]) for each in pair["methods"][METHOD]["twenty"]["seeds"].values())
        rest = (_score(scores[index]) for _, scores in others)
        rows.append([words, _return(pair["reference"]), f"**{_score(main[index])}**", by_seed, *rest])
    return [*rows, ["Mean", "", f"**{_score(fmean(main))}**", "", *(_score(fmean(scores)) for _, scores in others)]]


def formulas() -> Rows:
    rows = [["Task", "Imitation", "Formula"]]
    for name, task in _report("suite")["imitation"].items():
        runs = task["methods"][METHOD]["twenty"]
        rows.append([name, _score(runs["score"]["value"]), f"`{next(iter(runs['seeds'].values()))['formula']}`"])
    return rows


def ablation() -> Rows:
    pairs = _pairs(_report("ablation"))
    rows = [["Left out", *pairs, "Mean"]]
    for name, words in PARTS.items():
        runs = (pair["methods"].get(name) or pair["extra_transfers"][name][METHOD] for pair in pairs.values())
        scores = [each["flawed"]["score"]["value"] for each in runs]
        rows.append([words, *map(_score, scores), f"**{_score(fmean(scores))}**"])
    return rows


def _paper(part: str, title: str) -> Rows:
    """The published methods alone."""
    places = _report("paper")[part]
    methods = [name for name in next(iter(places.values()))["methods"] if name != METHOD]
    rows = [
        [
            name,
            _return(place["reference"]),
            *(_score(place["methods"][each]["20"]["score"]["value"]) for each in methods),
        ]
        for name, place in places.items()
    ]
    return [[title, "Reference's return", *(f"`{name}`" for name in methods)], *rows]


TABLES = {
    "headline": headline,
    "suite": suite,
    "formulas": formulas,
    "ablation": ablation,
    "imitation": lambda: _paper("imitation", "Imitation"),
    "transfer": lambda: _paper("transfer", "Transfer, to a fresh policy"),
}
