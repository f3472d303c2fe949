"""What params.yaml means, and which runs an edit to it makes stale."""

import json
import re
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest
from dvc.utils.hydra import apply_overrides

import eairl
from eairl import EairlError
from eairl.files import parse_yaml
from eairl.irl.methods import METHODS
from eairl.settings import merge
from pipeline.study import load_study
from pipeline.study.executing import run_stage
from pipeline.study.plan import PLAN, write_plan
from pipeline.study.stamps import follows_installed_copy
from pipeline.study.watching import watch

ROOT = Path(__file__).parents[3]
BASE = {
    "seeds": [0],
    "expert_seeds": [0],
    "reference_seeds": [0],
    "demonstrations": ["all"],
    "methods": {"eairl": {}, "bc": {}},
    "tasks": {"p": {"env": "Pendulum-v1"}},
    "targets": {"p/heavy": {"world": {"mass": 2}}},
    "files": [],
}
FRESH = {"extra_transfers.fresh.settings": {"search.fresh": True}}
EAIRL_RUNS = {"p/train/eairl/all-seed0", "p/heavy/transfer/eairl/all-seed0"}


@pytest.fixture(autouse=True)
def _in_a_study(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))


def plan(*edits):
    Path("params.yaml").write_text(json.dumps(merge(BASE, *edits)))
    write_plan(load_study())
    return {str(path.relative_to(PLAN))[:-5]: json.loads(path.read_text()) for path in PLAN.rglob("[!.]*.json")}


def differences(before, after):
    return {name for name in after if before.get(name) != after[name]}


@pytest.mark.parametrize(
    ("edit", "stale"),
    [
        ({"seeds": [1, 0]}, {f"p/{at}/{m}/all-seed1" for at in ("train", "heavy/transfer") for m in ("eairl", "bc")}),
        ({"methods.gail": {}}, {"p/train/gail/all-seed0", "p/heavy/transfer/gail/all-seed0"}),
        ({"methods.eairl.discriminator.updates": 3}, {"p/train/eairl/all-seed0"}),
        ({"tasks.p.methods.bc.steps": 99}, {"p/train/bc/all-seed0"}),
        ({"tasks.p.expert.steps": 99}, {"p/expert/seed0"}),
        ({"tasks.p.episodes": 5}, {"p/demos/all"}),
        ({"expert_seeds": [0, 1]}, {"p/expert/seed1", "p/demos/all", "p/heavy/reference/seed0"}),
        ({"reference_seeds": [0, 1]}, {"p/heavy/reference/seed1"}),
        ({"targets.p/heavy.reference.steps": 99}, {"p/heavy/reference/seed0"}),
        ({"settings.discriminator.updates": 3}, {"p/train/eairl/all-seed0", "p/train/bc/all-seed0"}),
        ({"tasks.p.only": ["bc"]}, EAIRL_RUNS),
        ({"tasks.p.failures": 2}, {"p/demos/all"}),
        (FRESH, {"p/heavy/transfer/eairl/all-seed0-fresh", "p/heavy/transfer/bc/all-seed0-fresh"}),
        (
            {"tasks.q": "CartPole-v1"},
            {"q/expert/seed0", "q/demos/all", "q/train/eairl/all-seed0", "q/train/bc/all-seed0"},
        ),
    ],
)
def test_an_edit_changes_only_its_own_runs(edit, stale):
    assert differences(plan(), plan(edit)) == stale


def test_the_nearest_setting_wins_and_a_variant_is_its_method():
    plans = plan(
        {"settings": {"steps": 1, "ppo.epochs": 1, "ppo.envs": 1}, "tasks.p.settings": {"steps": 2, "ppo.epochs": 2}},
        {"methods.brief": {"method": "gail", "steps": 3}},
    )
    arguments = plans["p/train/brief/all-seed0"]["arguments"]
    settings = arguments["settings"]
    assert (arguments["method"], settings["steps"], settings["ppo"]["epochs"], settings["ppo"]["envs"]) == (
        "gail",
        3,
        2,
        1,
    )
    assert plans["p/heavy/transfer/brief/all-seed0"]["arguments"]["settings"]["steps"] == 1


def test_sets_of_demonstrations_and_extra_transfers_share_what_they_can():
    sets = {"many": 20, "rough": {"episodes": 6, "failures": 2, "actions": False, "seeds": [1], "only": ["eairl_plus"]}}
    limits = {"extra_transfers.fresh.seeds": [0], "extra_transfers.fresh.demonstrations": ["many"]}
    usual = {"seeds": [0, 1], "methods.eairl_plus": {}, "tasks.p.only": ["eairl_plus", "bc"]}
    before, after = plan(usual, {"demonstrations": {"many": 20}}), plan(usual, {"demonstrations": sets}, FRESH, limits)
    added = {name: after[name]["arguments"] for name in differences(before, after) if after[name]["command"]}
    assert added.keys() == {
        "p/demos/rough",
        "p/train/eairl_plus/rough-seed1",
        "p/heavy/transfer/eairl_plus/rough-seed1",
        "p/heavy/transfer/eairl_plus/many-seed0-fresh",
    }
    assert (added["p/demos/rough"]["episodes"], added["p/demos/rough"]["failures"]) == (6, 2)
    assert added["p/train/eairl_plus/rough-seed1"]["actions"] is False
    fresh = added["p/heavy/transfer/eairl_plus/many-seed0-fresh"]
    assert fresh["settings"]["search"]["fresh"] and fresh["run"] == "runs/p/train/eairl_plus/many-seed0"


def test_references_start_from_the_experts_in_turn_or_else_from_a_clone():
    plans = plan({"expert_seeds": [4, 5], "reference_seeds": [0, 1, 2]})
    starts = [plans[f"p/heavy/reference/seed{seed}"]["arguments"]["start"] for seed in range(3)]
    assert starts == [f"runs/p/expert/seed{seed}" for seed in (4, 5, 4)]
    piloted = {"tasks.p.expert": "eairl.envs.suite.pilots:car"}
    plans = plan(piloted)
    assert plans["p/expert/seed0"]["command"] == "clone"
    assert plans["p/heavy/reference/seed0"]["arguments"]["start"] == "runs/p/expert/seed0"
    assert "p/expert/seed0" not in differences(plans, plan(piloted, {"settings.discriminator.updates": 3}))


def test_a_file_takes_the_place_of_the_expert():
    Path("walks.npz").write_text("one")
    edit = {"tasks.p.demos": "walks.npz", "tasks.p.true_reward": False, "files": ["walks.npz"]}
    before = plan(edit)
    assert {run.kind for run in load_study().runs} == {"train", "transfer"}
    Path("walks.npz").write_text("two")
    assert differences(before, plan(edit)) == {"p/demos/all"}


@pytest.mark.parametrize(
    ("edit", "words"),
    [
        ({"seed": [1]}, "Did you mean 'seeds'"),
        ({"files": ["a@b.csv"]}, "cannot watch a path with @"),
        ({"seeds": 3}, "write a list"),
        ({"seeds": [1, 1]}, "twice"),
        ({"demonstrations": [0]}, "number of episodes"),
        ({"methods.gale": {}}, "Did you mean 'gail'"),
        ({"methods.eairl.ppo.gama": 0.5}, "method eairl in task p: .*'ppo.gamma'"),
        ({"settings.step": 5}, "Did you mean 'steps'"),
        ({"tasks.p.env": "Pendulum-v9"}, "tasks.p: .*'Pendulum-v1'"),
        ({"tasks.p.demo": "x"}, "Did you mean 'demos'"),
        ({"tasks.p.demos": "absent"}, "no file at absent"),
        ({"tasks.p.expert": "walks"}, "goes under `demos`"),
        ({"tasks.p.true_reward": False}, "without a true reward"),
        ({"tasks.p.kwargs.gee": 1}, "gee"),
        ({"tasks.p.only": ["gail"]}, "Unknown method 'gail'"),
        ({"tasks.P": "Pendulum-v1"}, "two runs"),
        ({"tasks.a; b": "Pendulum-v1"}, "letters, digits"),
        ({"targets.p/heavy.env": None}, "blank"),
        ({"tasks.p": "env:\xa0Pendulum-v1"}, "no spaces"),
        ({"tasks.p.rate": 50}, "`rate` describes a file"),
        ({"tasks.p.failures": 21}, "21 of 20 episodes cannot fail"),
        ({"tasks.p.actions": False}, "method eairl in task p: It needs actions"),
        ({"tasks.p.demos": "a.npz", "tasks.p.failures": 1}, "Leave out `failures`"),
        ({"demonstrations": {"20": {}}}, "starts with a letter"),
        ({"demonstrations": {"few": {"episode": 3}}}, "Did you mean 'episodes'"),
        ({"demonstrations": {"few": {"seeds": [5]}}}, "demonstrations.few: Its seeds"),
        ({"extra_transfers.fresh.settings.search.frsh": True}, "Did you mean 'search.fresh'"),
        (FRESH | {"extra_transfers.fresh.demonstrations": [3]}, "Unknown set of demonstrations '3'"),
        ({"targets.heavy": {}}, "TASK/NAME"),
        ({"targets.q/heavy": {}}, "Unknown task 'q'"),
        ({"targets.p/train": {}}, "cannot be called"),
        ({"targets.p/cart": "CartPole-v1"}, "does not fit"),
        ({"expert_seeds": [0, 1], "demonstrations": [1]}, "needs an episode"),
    ],
)
def test_a_mistake_is_named_before_anything_runs(edit, words):
    with pytest.raises(EairlError, match=f"^params.yaml: .*{words}"):
        plan(edit)
    assert not PLAN.exists()


def test_a_tasks_file_is_read_with_its_options_for_demonstrations_and_for_the_clone():
    log = eairl.record(lambda _: [1.0], eairl.env_ref("Pendulum-v1", world={"mass": 5}), 3).episodes
    observations = np.concatenate([episode.observations[:-1] for episode in log])
    np.savez("log.npz", observations=observations, actions=np.ones((600, 1)), rewards=np.repeat([1.0, 2, 4], 200))
    options = {"demos": "log.npz", "episode_length": 200, "drop": 0, "other_physics": True}
    watch("log.npz")
    plan({"tasks.p": options, "files": ["log.npz"], "settings.steps": 256})
    assert run_stage("demos", {"task": "p", "count": "all"}).return_mean == 600
    assert run_stage("expert", {"task": "p", "seed": 0}).metrics.demos_return_mean == 600


def test_broken_yaml_names_its_line():
    Path("params.yaml").write_text("seeds: [0]\nseeds: [1]\n")
    with pytest.raises(EairlError, match="line 2: found duplicate key"):
        load_study()


ALIASES = "a0: &a0 {x: 1}\n" + "".join(f"a{n}: &a{n} [{f'*a{n - 1}, ' * 9}]\n" for n in range(1, 30))
MERGES = "a0: &a0 {x: 1}\n" + "".join(f"a{n}: &a{n} {{<<: [{f'*a{n - 1}, ' * 9}]}}\n" for n in range(1, 15))


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (ALIASES, "more than 100,000 values"),
        (MERGES, "more than 100,000 values"),
        ("settings: &a {ppo: *a}", "line 1: an alias holds itself"),
        ("[" * 2000, "nested more than"),
        ("#" * 2**21, "longer than 1 MiB"),
        ("tasks:\n  g: 9,81", "line 2: 9,81 is not a number"),
        ("a:\xa01\nb: 2", "line 2: .*non-breaking space"),
        ("a: !!python/object/apply:os.getcwd []", "line 1: could not determine a constructor"),
    ],
    ids=["aliases", "merges", "recursive", "deep", "long", "comma", "nbsp", "python"],
)
def test_yaml_that_is_not_plain_data_of_a_sane_size_is_refused(text, words):
    Path("params.yaml").write_text(text)
    with pytest.raises(EairlError, match=f"^params.yaml: .*{words}"):
        load_study()


def test_an_ordinary_alias_and_a_quoted_comma_are_read():
    assert parse_yaml("a: &a {g: '9,81'}\nb: {<<: *a, n: [9,81]}")["b"] == {"g": "9,81", "n": [9, 81]}


def test_the_documented_override_reaches_a_target():
    (override,) = re.findall(r"dvc exp run -S '(.*targets.*)'", (ROOT / "docs/first-study.md").read_text("utf-8"))
    shutil.copyfile(ROOT / "params.yaml", "params.yaml")
    apply_overrides("params.yaml", [override])
    targets = load_study().targets
    assert (targets["pendulum/heavy"].env.id, targets["pendulum/heavy"].env.world.mass) == (
        "eairl/HeavyPendulum-v0",
        1.5,
    )
    assert "maze/left" in targets


def test_the_file_may_be_typed_loosely():
    tidy = plan({"settings.steps": 2000})
    loose = """seeds: [0]\nexpert_seeds:\n- 0\nreference_seeds: [0]\ndemonstrations: [all]\nmethods: [eairl, bc]
settings:\n  steps: 2e3\ntasks:\n  p: Pendulum-v1
targets:\n  p/heavy:\n    world: {mass: 2.0}\n    settings:\nfiles: []"""
    Path("params.yaml").write_text(loose, encoding="utf-8-sig", newline="\r\n")
    write_plan(load_study())
    assert all(json.loads((PLAN / f"{name}.json").read_text()) == content for name, content in tidy.items())


def test_a_watched_file_cannot_put_its_hash_outside_the_plan():
    with pytest.raises(EairlError, match="absolute path"):
        watch("../../../walks.npz")


def test_the_default_study_has_every_method():
    study = load_study(ROOT)
    assert list(study.methods) == list(METHODS)
    assert {(target.task.env.id, target.env.id) for target in study.targets.values()} == {
        ("Pendulum-v1", "eairl/HeavyPendulum-v0"),
        ("eairl/PointMazeRight-v0", "eairl/PointMazeLeft-v0"),
        ("eairl/Reach-v0", "eairl/Reach-v0"),
    }


@pytest.mark.parametrize("study", sorted(ROOT.glob("studies/*/params.yaml")), ids=lambda path: path.parent.name)
def test_a_published_study_is_data_with_the_same_stages(study):
    folder = study.parent
    assert (folder / "dvc.yaml").read_bytes() == (ROOT / "dvc.yaml").read_bytes()
    assert follows_installed_copy(folder)
    assert not [path for path in folder.rglob("*") if path.is_symlink()]
    assert load_study(folder).runs


def test_the_paper_has_every_method_and_its_own_seeds():
    study = load_study(ROOT / "studies/paper")
    assert {run.seed for run in study.runs} == {101, 102, 103}
    assert set(study.methods.values()) == set(METHODS)
