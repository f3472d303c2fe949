"""`eairl export`."""

import runpy
import sys
from pathlib import Path

import numpy as np
import onnxruntime

import eairl

SEEN, ACTED = np.float32([[0.6, 0.8, -3], [1, 0, 5]]), np.float32([[1.5], [-9]])


def test_a_run_gives_its_policy_and_reward_again_and_again_but_spares_an_edit(chain, program):
    assert program("export learned --out deploy").out == "Wrote deploy: policy.onnx and reward.py\n"
    (actions,) = onnxruntime.InferenceSession("deploy/policy.onnx").run(["actions"], {"observations": SEEN})
    np.testing.assert_allclose(actions, eairl.Policy.load("learned").act(SEEN), atol=1e-5)
    paid = runpy.run_path("deploy/reward.py")["reward"](SEEN, ACTED)
    np.testing.assert_allclose(paid, eairl.Reward.load("learned").values(SEEN, ACTED), atol=1e-5)

    before = {path: path.read_bytes() for path in Path("deploy").iterdir()}
    assert program("export learned --out deploy").code == 0
    assert {path: path.read_bytes() for path in Path("deploy").iterdir()} == before
    Path("deploy/reward.py").write_text("# mine")
    assert program("export learned --out deploy").code == 2 and Path("deploy/reward.py").read_text() == "# mine"


def test_an_expert_has_only_a_policy(chain, program):
    assert program("export expert --out deploy").out == "Wrote deploy: policy.onnx\n"


def test_a_hand_written_formula_needs_an_environment_and_no_onnx(chain, program, monkeypatch):
    monkeypatch.setitem(sys.modules, "onnx", None)
    Path("mine.yaml").write_text("terms:\n- {weight: -2, of: speed, at: 1}\n")
    assert "--env" in program("export mine.yaml --out deploy").err
    refused = program("export learned --out deploy").err
    assert "pip install onnx" in refused and not Path("deploy").exists()
    assert program("export mine.yaml --env Pendulum-v1 --out deploy").code == 0
    assert runpy.run_path("deploy/reward.py")["reward"](SEEN, ACTED).tolist() == [-8, -8]
