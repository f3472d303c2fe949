"""What a reward can read: observation columns, action columns, and free bodies' velocities in their own frame."""

from collections.abc import Sequence
from fnmatch import fnmatchcase

import torch
from torch import Tensor

from eairl.envs import Layout
from eairl.errors import unknown

_POSE_AND_VELOCITY = ("_qw", "_qx", "_qy", "_qz", "_vx", "_vy")


def column_names(layout: Layout) -> tuple[str, ...]:
    return layout.observation_names + layout.action_names


def _free_bodies(layout: Layout) -> list[str]:
    names = layout.observation_names
    bodies = [name.removesuffix("_qw") for name in names if name.endswith("_qw")]
    return [body for body in bodies if all(body + suffix in names for suffix in _POSE_AND_VELOCITY)]


def derived_names(layout: Layout) -> tuple[str, ...]:
    """MuJoCo gives a free body's velocity in the world's frame alone. These are along and across its own heading."""
    return tuple(body + suffix for body in _free_bodies(layout) for suffix in ("_forward", "_sideways"))


def heading_names(layout: Layout) -> tuple[str, ...]:
    return tuple(body + suffix for body in _free_bodies(layout) for suffix in ("_qw", "_qz"))


def input_names(layout: Layout) -> tuple[str, ...]:
    return column_names(layout) + derived_names(layout)


def derived_columns(layout: Layout, observations: Tensor) -> list[Tensor]:
    """A (rows, 1) tensor for each of `derived_names`."""
    columns = []
    for body in _free_bodies(layout):
        w, x, y, z, vx, vy = (observations[:, [layout.observation_names.index(body + s)]] for s in _POSE_AND_VELOCITY)
        heading = torch.atan2(2 * (w * z + x * y), 1 - 2 * (y * y + z * z))
        columns += [vx * heading.cos() + vy * heading.sin(), vy * heading.cos() - vx * heading.sin()]
    return columns


def choose_inputs(layout: Layout, patterns: Sequence[str] | None, with_actions: bool) -> list[str]:
    """The inputs that match `patterns`, or else the environment's own columns."""
    columns = column_names(layout) if with_actions else layout.observation_names
    if patterns is None:
        return list(columns)
    names = columns + derived_names(layout)
    for pattern in patterns:
        if not any(fnmatchcase(name, pattern) for name in names):
            raise unknown("column in reward.inputs", pattern, names)
    return [name for name in names if any(fnmatchcase(name, pattern) for pattern in patterns)]
