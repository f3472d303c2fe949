"""A model as one safetensors file: its weights, its statistics and what is needed to rebuild it."""

from dataclasses import asdict
from pathlib import Path
from typing import Any, ClassVar, Self

import torch
from pydantic import TypeAdapter
from torch import nn

from eairl.envs import Layout
from eairl.errors import EairlError
from eairl.files import read_tensors, write_tensors
from eairl.rl.settings import Hidden


class SavedModel(nn.Module):
    """A subclass is built as `cls(layout, hidden, **options())`."""

    KIND: ClassVar[str]
    layout: Layout
    hidden: tuple[int, ...]

    def options(self) -> dict[str, Any]:
        return {}

    def is_finite(self) -> bool:
        return all(tensor.isfinite().all() for tensor in self.state_dict().values())

    def save(self, path: str | Path) -> None:
        tensors = {name: tensor.numpy() for name, tensor in self.state_dict().items()}
        description = {"layout": asdict(self.layout), "hidden": self.hidden, "options": self.options()}
        write_tensors(Path(path), self.KIND, tensors, description)

    @classmethod
    def load(cls, path: str | Path) -> Self:
        """From its file, or from a folder that holds it as `policy.safetensors` or `reward.safetensors`."""
        path = Path(path) / f"{cls.KIND}.safetensors" if Path(path).is_dir() else Path(path)
        tensors, description = read_tensors(path, cls.KIND)
        try:
            layout = TypeAdapter(Layout).validate_python(description["layout"])
            hidden: Hidden = TypeAdapter(Hidden).validate_python(description["hidden"])
            model = cls(layout, hidden, **description["options"])
            model.load_state_dict({name: torch.from_numpy(tensor) for name, tensor in tensors.items()})
        except (KeyError, TypeError, ValueError, RuntimeError) as error:
            raise EairlError(f"{path} is damaged: its weights do not match its description. Make it again.") from error
        if not model.is_finite():
            raise EairlError(f"{path} holds NaN or infinite weights. Make it again.")
        return model
