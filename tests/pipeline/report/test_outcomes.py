import json
import shutil

import pytest

from pipeline.report import tables
from pipeline.report.outcomes import read_results


def texts(table):
    rows = [[f"{cell.text} {cell.detail}".strip() for cell in row] for row in table.rows]
    return {name: dict(zip(table.header[1:], cells, strict=True)) for name, *cells in rows}


def statuses(study):
    results = read_results(study)
    return {results.folder(outcome).removeprefix("runs/"): outcome.status for outcome in results.unfinished}


def test_transfer_is_scored_against_the_best_reference_beside_the_unchanged_policy(finished):
    results = read_results(finished())
    assert {name: row["swing/heavy"] for name, row in texts(tables.overview(results, results.transfer)).items()} == {
        "Random": "0.00 (−1,000)",
        "True-reward reference": "1.00 (−500)",
        "eairl": "0.60 (−700)",
        "gail (policy unchanged)": "0.44 (−780)",
        "eairl (policy unchanged)": "0.20 (−900)",
    }


def test_each_seed_is_shown_with_the_mean_and_its_interval(finished):
    results = read_results(finished())
    assert texts(tables.by_seed(results, results.imitation[0]))["eairl"] == {
        "Mean": "0.80 (−360)",
        "95% interval": "[0.70, 0.90]",
        "Seed 1": "0.90 (−280)",
        "Seed 2": "0.70 (−440)",
        "Published ÷ expert": "−116 against −100",
    }


@pytest.mark.parametrize(
    ("changes", "reference"),
    [({"expert_seeds": [0, 1]}, -300), ({"tasks": {"swing": {"env": "Pendulum-v1", "demos": "mine.npz"}}}, -360)],
)
def test_the_reference_is_the_mean_of_whoever_demonstrated(finished, changes, reference):
    assert read_results(finished(**changes)).imitation[0].reference == reference


def test_published_ratios_stand_beside_ours_unless_the_task_was_changed(finished):
    tasks = {"stock": "Swimmer-v5", "heavy": {"env": "Swimmer-v5", "world": {"mass": 2}}}
    results = read_results(finished(lambda run: 300 if run.kind == "expert" else 270, tasks=tasks, targets={}))
    stock, heavy = (texts(tables.by_seed(results, task))["eairl"] for task in results.imitation)
    assert (stock["Return ÷ expert"], stock["Published ÷ expert"]) == ("0.90", "0.65")
    assert "Published ÷ expert" not in heavy


def test_a_missing_seed_is_marked_and_withholds_the_interquartile_mean(finished):
    study = finished(tasks={"swing": "Pendulum-v1", "other": "Pendulum-v1"})
    shutil.rmtree(study.select("train", task="other", method="eairl", seed=2)[0].folder)
    results = read_results(study)
    overview = texts(tables.overview(results, results.imitation))
    assert overview["eairl"] == {"swing": "0.80 (−360)", "other": "0.90 (−280) 1 of 2 seeds", "Interquartile mean": "–"}
    assert overview["gail"]["Interquartile mean"] == "0.70 [0.60, 0.80]"
    assert texts(tables.by_seed(results, results.imitation[1]))["eairl"]["Seed 2"] == "missing"


def test_there_are_no_scores_against_part_of_the_reference_or_one_no_better_than_random(finished):
    study = finished()
    shutil.rmtree(study.select("reference", seed=1)[0].folder)
    results = read_results(study)
    assert texts(tables.overview(results, results.transfer))["eairl"] == {"swing/heavy": "(−700)"}
    hopeless = read_results(finished(lambda run: -1000)).imitation[0]
    assert hopeless.score(hopeless.outcomes[0]) is None


def test_runs_that_params_no_longer_names_are_left_out(finished, planned):
    finished()
    results = read_results(planned(seeds=[2], methods=["gail"]))
    assert texts(tables.overview(results, results.imitation)).keys() == {"Random", "Expert", "gail"}
    assert texts(tables.by_seed(results, results.imitation[0]))["gail"]["Mean"] == "0.60 (−520)"


def test_a_run_with_other_settings_is_out_of_date_and_so_is_its_transfer(finished, planned):
    finished(seeds=[1])
    assert statuses(planned(seeds=[1], methods={"eairl": {"steps": 12345}, "gail": {}})) == {
        "swing/train/eairl/all-seed1": "out of date",
        "swing/heavy/transfer/eairl/all-seed1": "out of date",
    }


def test_a_transfer_from_weights_that_were_since_replaced_is_out_of_date(finished):
    study = finished()
    first, second = (run.folder / "policy.safetensors" for run in study.select("train", method="gail"))
    shutil.copy(second, first)
    assert statuses(study) == {"swing/heavy/transfer/gail/all-seed1": "out of date"}


@pytest.mark.parametrize(("reference", "scored"), [(-1100, False), (-960, False), (-950, True)])
def test_a_reference_must_beat_random_actions_by_more_than_luck(finished, reference, scored):
    study = finished(lambda run: reference if run.kind == "expert" else -500)
    metrics = study.select("expert")[0].folder / "metrics.json"
    metrics.write_text(json.dumps(json.loads(metrics.read_bytes()) | {"random_return_std": 100}))  # ±22.4 over 20
    task = read_results(study).imitation[0]
    assert (task.score(task.outcomes[0]) is not None) == scored
