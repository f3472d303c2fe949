"""Exported policies and rewards give the same numbers, in a Python that can import neither eairl nor torch."""

import ast
import subprocess
import sys
from dataclasses import replace

import numpy as np
import onnx
import pytest
import torch
from gymnasium import spaces
from hypothesis import example, given, settings
from hypothesis import strategies as st

from eairl import EairlError, Policy
from eairl.envs import Layout, describe_env
from eairl.export import policy_as_onnx, reward_as_python
from eairl.rewards.formula import Ends, Formula
from eairl.rewards.network import NetworkReward
from eairl.rewards.terms import Condition, Region, Term
from eairl.rl.trajectories import StepRows

SEEN = spaces.Box(-1, 1, (3,))
LOPSIDED = Layout.of(SEEN, spaces.Box(np.float32([0, -np.inf, -3]), np.float32([4, np.inf, -1])))
LAYOUTS = {
    "bounds": LOPSIDED,
    "centred": replace(LOPSIDED, action_centre=(1, 2, -1.5)),
    "grid": Layout.of(SEEN, spaces.Box(-2, 2, (2, 2))),
    "scalar": Layout.of(SEEN, spaces.Box(-2, 2, ())),
    "choices": Layout.of(SEEN, spaces.Discrete(3, start=-1)),
}
ANT = describe_env("eairl/Ant-v0").layout
ELSEWHERE = """
import pathlib, runpy, sys
sys.modules.update(eairl=None, torch=None, onnx=None)
import numpy as np, onnxruntime
for folder in pathlib.Path().iterdir():
    given = np.load(folder / "given.npz")
    if (folder / "policy.onnx").exists():
        found = onnxruntime.InferenceSession(folder / "policy.onnx").run(["actions"], dict(given))[0]
    else:
        found = runpy.run_path(folder / "reward.py")["reward"](**given)
    np.save(folder / "found.npy", found)
"""


def rows_of(layout, rng, count=200):
    """Observations, actions and previous actions, some of them far outside what is usual."""
    observations = (rng.normal(size=(count, layout.observation_size)) * rng.choice([0.3, 3], (count, 1))).astype("f")
    units = rng.normal(size=(2, count, layout.action_size))
    return observations, *(layout.decode(each) * (1 if layout.discrete else 1.2) for each in units)


def with_weights(model, rng):
    model.standardiser.update(torch.from_numpy(rng.normal(0.1, 0.4, (50, len(model.standardiser.mean))).astype("f")))
    with torch.no_grad():
        model.network.weights[-1].normal_(0, 0.1, generator=torch.Generator().manual_seed(0))
        for bias in model.network.biases:
            bias += torch.from_numpy(rng.normal(0, 0.3, len(bias)))
    return model


def formula(layout):
    first, second, third = layout.observation_names[:3]
    terms = (
        Term(weight=0.5, of=first),
        Term(weight=2, of=first, minus=second),
        Term(weight=-1.25, of=second, minus=third, at=-0.3),
        Term(weight=-1, of=third, at_least=-0.5, at_most=0.25),
        Term(weight=-0.1, of=first, minus=third, at_least=0),
        Term(weight=-1, of="turn", at=3),
        Term(weight=0.3, of=layout.action_names[-1], at_most=0.5),
        Term(weight=-0.2, of="effort"),
        Term(weight=-0.1, of="action_change"),
        Region(weight=-0.7, region=(first, "turn"), scale=(0.5, 2), within=0.2, points=((0, 1), (-1, 1e-7))),
    )
    if layout is ANT:
        terms += (Term(weight=-1, of="root_forward", at=1), Term(weight=-1, of="root_pitch", at=0))
    ends = Ends(
        failure=-2, goal=1, goal_when=(Condition(of=first, at_least=0), Condition(of="turn", at_least=-1, at_most=2))
    )
    return Formula(terms, layout, ends, {"turn": (first, second)})


def network(layout, rng):
    inputs = [*layout.observation_names[1:], *layout.action_names, *(["root_sideways"] if layout is ANT else [])]
    reward = with_weights(NetworkReward(layout, (32, 32), inputs, rng), rng)
    reward.effort_cost.fill_(0.25)
    return reward


def test_exports_agree_with_act_and_values_where_there_is_no_eairl(tmp_path):
    rng, expected = np.random.default_rng(0), {}

    def write(name, file, content, wanted, **given):
        (tmp_path / name).mkdir()
        (tmp_path / name / file).write_bytes(content)
        np.savez(tmp_path / name / "given.npz", **given)
        expected[name] = wanted

    for name, layout in (LAYOUTS | {"ant": ANT}).items():
        seen, acted, before = rows_of(layout, rng)
        policy = with_weights(Policy(layout, (64, 64), rng), rng)
        onnx.checker.check_model(policy_as_onnx(policy), full_check=True)
        write(f"{name} policy", "policy.onnx", policy_as_onnx(policy), policy.act(seen), observations=seen)
        for kind, reward in {"formula": formula(layout), "network": network(layout, rng)}.items():
            source, wanted = reward_as_python(reward).encode(), reward.values(seen, acted, before)
            write(
                f"{name} {kind}", "reward.py", source, wanted, observations=seen, actions=acted, previous_actions=before
            )
    subprocess.run([sys.executable, "-I", "-c", ELSEWHERE], cwd=tmp_path, check=True)
    for name, wanted in expected.items():
        found = np.load(tmp_path / name / "found.npy")
        assert found.shape == wanted.shape and np.ptp(wanted) > 1, name
        np.testing.assert_allclose(found, wanted, rtol=0, atol=1e-5, err_msg=name)


def loaded(reward):
    names = {}
    exec(reward_as_python(reward), names)
    return names


def test_the_module_pays_ends_takes_one_step_and_refuses_other_columns():
    reward = formula(LOPSIDED)
    module, (seen, acted, _) = loaded(reward), rows_of(LOPSIDED, np.random.default_rng(0))
    units = LOPSIDED.encode(acted)
    after = reward.after_end(StepRows(seen, units, seen, units))
    assert set(after) == {-2, 1} and (module["after_end"](seen, acted) == after).all()
    assert module["reward"](seen[0].tolist(), acted[0].tolist()) == pytest.approx(reward.values(seen, acted)[0])
    with pytest.raises(ValueError, match="3 columns"):
        module["reward"](seen[:, :2], acted)
    assert loaded(Formula((), LOPSIDED))["reward"](seen, acted).tolist() == [0] * len(seen)


def test_a_plain_formula_reads_as_it_would_be_written():
    terms = (Term(weight=-2, of="pole_pos", at=0), Term(weight=-0.5, of="cart_pos", at_most=1.5))
    source = reward_as_python(Formula(terms, describe_env("CartPole-v1").layout))
    assert "- 2.0 * np.abs(pole_pos)\n        - 0.5 * np.maximum(cart_pos - 1.5, 0)\n" in source
    assert len(source.splitlines()) < 30


AWKWARD = ['"""\nimport os #', "a\rimport os", "np", "rows", "class", "wrapped", "_LOW", "x y", "x_y", "1", "é", "\\"]


@settings(derandomize=True, max_examples=40, deadline=None, database=None)
@given(st.lists(st.sampled_from(AWKWARD) | st.text(min_size=1), min_size=4, max_size=4, unique=True))
@example(AWKWARD[:4])
def test_column_names_stay_text(names):
    layout = Layout.of(SEEN, spaces.Box(-1, 1, (1,)), names[:3], names[3:])
    seen, acted, _ = rows_of(layout, np.random.default_rng(0), 5)
    reward = formula(layout)
    nodes = list(ast.walk(ast.parse(reward_as_python(reward))))
    assert sum(isinstance(node, ast.Import) for node in nodes) == 1
    assert loaded(reward)["reward"](seen, acted) == pytest.approx(reward.values(seen, acted), abs=1e-5)


def test_the_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "onnx", None)
    with pytest.raises(EairlError, match="pip install onnx"):
        policy_as_onnx(Policy(LOPSIDED, ()))
