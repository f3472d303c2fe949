"""What was learned, in forms that need neither eairl nor torch."""

from eairl.export.policy_graph import policy_as_onnx
from eairl.export.reward_module import reward_as_python

__all__ = ["policy_as_onnx", "reward_as_python"]
