import json
import shutil

import pytest

from eairl.envs import describe_env
from eairl.rewards.formula import Formula
from eairl.rewards.terms import Region, Term
from eairl.rewards.verdict import Verdict
from pipeline.artifacts.runs import Assessment, write_run
from pipeline.report import learned_rewards, tables
from pipeline.report.outcomes import read_results
from pipeline.report.pairs import over_pairs, pairs_table
from pipeline.report.writing import write_report

UPRIGHT = (Term(weight=-3, of="angle", at=0), Term(weight=-0.1, of="speed", at=0))
RING = (Region(weight=-1, region=("cos", "sin"), scale=(1, 1), points=((0, 1), (1, 0))),)


def give_formula(planned, terms, word):
    run, layout = planned.read(), describe_env(planned.env).layout
    formula = Formula(terms, layout, angles={"angle": ("cos", "sin")}, shares={terms[0].inputs[0]: 1.0})
    labels = [str(Formula((term,))) for term in terms]
    paid = {"demonstrations": -0.125, "aimless": -4.0, "old": -2.5, "new": -0.25}
    assessment = Assessment(
        verdict=Verdict(verdict=word, reason=f"Why {word}.", findings=(), earned=1, env_steps=1),
        terms={who: dict.fromkeys(labels, value) | {"ends": 0, "total": value} for who, value in paid.items()},
    )
    (run.folder / "reward.safetensors").unlink()
    write_run(run.folder, run.description, run.metrics, run.curve(), run.policy(), formula, assessment)


@pytest.fixture
def study(finished):
    study = finished(methods=["eairl_plus"])
    for run in study.runs:
        if run.method:
            give_formula(run, *((UPRIGHT, "pass") if run.seed == 1 else (RING, "fail")))
    return study


def test_every_seed_has_its_formula_verdict_and_pictures(study):
    write_report(study.root)
    report = study.root / "report"
    text = (report / "report.md").read_text()
    assert r"| eairl_plus, seed 1 | −3·\|angle\| − 0.1·\|speed\| | pass Why pass. |" in text
    assert "| eairl_plus, seed 2 | −stray(cos, sin) | *fail* Why fail. |" in text
    assert "| eairl_plus, seed 2 | −stray(cos, sin) | −0.125 | −2.500 | −0.250 |" in text
    terms = (report / "figures/swing/terms.svg").read_text()
    assert all(words in terms for words in ("−3·|angle|", "−stray(cos, sin)", "Aimless behaviour", "−4.00"))
    assert "seed 2" in (report / "figures/swing/regions.svg").read_text()
    seeds = json.loads((report / "report.json").read_text())["imitation"]["swing"]["methods"]["eairl_plus"]["all"][
        "seeds"
    ]
    assert [seed["verdict"] for seed in seeds.values()] == ["pass", "fail"]
    assert seeds["1"]["epic"] < 0.25 < seeds["2"]["epic"]


def test_inputs_come_from_every_seed(study):
    results = read_results(study)
    (ranking,) = learned_rewards.rankings(results, results.imitation[0])
    assert ranking.shares == {"angle": [1, 0], "speed": [0, 0], "cos": [0, 1], "sin": [0, 0]}


def test_a_formula_that_was_edited_is_out_of_date(study):
    (study.select("train", seed=1)[0].folder / "reward.yaml").write_text("terms: []")
    assert [(each.planned.kind, each.planned.seed) for each in read_results(study).unfinished] == [
        ("train", 1),
        ("transfer", 1),
    ]


def test_the_summary_has_each_set_and_extra_transfer_over_all_pairs(finished):
    def returns(run):
        if run.kind in ("expert", "reference"):
            return -500
        return (
            -500
            - 100 * (run.target == "swing/b")
            - 50 * (run.seed - 1)
            - 200 * bool(run.extra)
            - 25 * (run.count == "few")
        )

    study = finished(
        returns,
        methods=["eairl"],
        targets={"swing/a": {}, "swing/b": {}},
        demonstrations={"many": 20, "few": {"episodes": 3, "seeds": [1]}},
        extra_transfers={"fresh": {"settings": {"search.fresh": True}, "seeds": [2], "demonstrations": ["many"]}},
    )
    results = read_results(study)
    assert [(row.demonstrations, row.extra_transfer, row.mean, row.worst) for row in over_pairs(results)] == [
        ("many", None, pytest.approx(0.85), "swing/b"),
        ("many", "fresh", pytest.approx(0.4), "swing/b"),
        ("few", None, pytest.approx(0.85), "swing/b"),
    ]
    fresh = tables.by_seed(results, results.transfer[0]).rows[1]
    assert [fresh[0].detail, *(cell.text for cell in fresh[1:])] == ["(fresh)", "0.50", "–", "–", "0.50", "0.20"]

    shutil.rmtree(study.select("transfer", target="swing/b", count="many", seed=2)[0].folder)
    mean = pairs_table(read_results(study)).rows[0][2]
    assert (mean.text, mean.detail) == ("0.95", "1 of 2 pairs")


def test_a_demonstrator_that_beats_the_references_is_the_reference(finished):
    study = finished()
    metrics = study.select("reference")[0].folder / "metrics.json"
    for demonstrator, reference in ((-600, -500), (-400, -400)):
        metrics.write_text(json.dumps(json.loads(metrics.read_bytes()) | {"demonstrator_return_mean": demonstrator}))
        assert read_results(study).transfer[0].reference == reference


def test_many_targets_are_rows(finished):
    results = read_results(finished(seeds=[1], methods=["gail"], targets={f"swing/t{n}": {} for n in range(7)}))
    table = tables.overview(results, results.transfer)
    assert table.header == ["Target", "Random", "True-reward reference", "gail (policy unchanged)"]
    assert [cell.text for cell in table.rows[6]] == ["swing/t6", "0.00", "1.00", "0.64"]
