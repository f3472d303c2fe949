"""A policy as an ONNX graph that does all that `Policy.act` does."""

import json
from typing import Any

import numpy as np

from eairl.errors import EairlError
from eairl.rl.policy import Policy
from eairl.version import __version__

_OPSET, _IR_VERSION = 13, 7  # old enough for the runtimes that robots carry


def policy_as_onnx(policy: Policy) -> bytes:
    """From `observations`, float32 (batch, columns), to `actions` in the environment's own units."""
    try:
        from onnx import TensorProto, helper, numpy_helper
    except ImportError as error:
        raise EairlError("Exporting a policy needs the onnx package. Run: pip install onnx") from error

    layout, steps = policy.layout, _steps(policy)
    flowing = ["observations", *(f"{operator}_{index}" for index, (operator, _) in enumerate(steps[:-1])), "actions"]
    nodes, constants = [], []
    for (operator, operands), source, result in zip(steps, flowing, flowing[1:], strict=False):
        constants += [numpy_helper.from_array(value, f"{result}_{name}") for name, value in operands.items()]
        options: dict[str, Any] = {"axis": 1, "keepdims": 0} if operator == "ArgMax" else {}
        names = [f"{result}_{name}" for name in operands]
        nodes.append(helper.make_node(operator, [source, *names], [result], result, **options))
    action_type = TensorProto.INT64 if layout.discrete else TensorProto.FLOAT
    graph = helper.make_graph(
        nodes,
        "policy",
        [helper.make_tensor_value_info("observations", TensorProto.FLOAT, ["batch", layout.observation_size])],
        [helper.make_tensor_value_info("actions", action_type, ["batch", *layout.action_shape])],
        constants,
    )
    model = helper.make_model(
        graph,
        ir_version=_IR_VERSION,
        opset_imports=[helper.make_opsetid("", _OPSET)],
        producer_name="eairl",
        producer_version=__version__,
    )
    helper.set_model_props(
        model, {key: json.dumps(getattr(layout, key)) for key in ("observation_names", "action_names")}
    )
    return model.SerializeToString()


def _steps(policy: Policy) -> list[tuple[str, dict[str, np.ndarray]]]:
    """Each operator takes the last one's result, then these constants."""
    standardiser, network, layout = policy.standardiser, policy.network, policy.layout
    limit = np.array(standardiser.LIMIT, np.float32)
    steps = [
        ("Sub", {"mean": standardiser.mean.numpy()}),
        ("Mul", {"scale": standardiser.scale.numpy()}),
        ("Clip", {"low": np.array(-limit), "high": limit}),
    ]
    for weight, bias in zip(network.weights, network.biases, strict=True):
        steps += [("Gemm", {"weight": weight.detach().numpy(), "bias": bias.detach().numpy()}), ("Relu", {})]
    steps.pop()
    if layout.discrete:
        return [*steps, ("ArgMax", {}), ("Add", {"first_choice": np.array(layout.first_choice, np.int64)})]
    low, high, centre, unit = layout.action_scaling
    return [
        *steps,
        ("Mul", {"unit": unit}),
        ("Add", {"centre": centre}),
        ("Max", {"low": low}),
        ("Min", {"high": high}),
        ("Reshape", {"shape": np.array([0, *layout.action_shape], np.int64)}),
    ]
