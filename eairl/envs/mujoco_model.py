"""Compiling an MJCF file with a changed world."""

from collections.abc import Callable, Sequence
from pathlib import Path

import mujoco

from eairl.envs.changes.length import compile_stretched
from eairl.envs.changes.physics import scale_physics
from eairl.envs.changes.probe import refuse_idle_changes
from eairl.envs.quiet import quiet_loading
from eairl.envs.world import World
from eairl.errors import EairlError

Edit = Callable[[mujoco.MjSpec], None]


def compile_model(xml: str | Path, worlds: Sequence[World], edit: Edit | None = None) -> mujoco.MjModel:
    try:
        with quiet_loading():
            spec = mujoco.MjSpec.from_file(str(xml))
            if edit:
                edit(spec)
            model = compile_stretched(spec, worlds)
    except ValueError as error:
        raise EairlError(f"Cannot build the model {xml}: {' '.join(str(error).split())}") from error
    for world in worlds:
        scale_physics(model, world)
    return model


def changed_model(xml: str | Path, own: World, asked: World, edit: Edit) -> mujoco.MjModel:
    """A task's model in its `own` world, with the changes that a user `asked` for, none of which may be idle."""
    model = plain = compile_model(xml, [own], edit)
    if asked.length != 1:
        model = compile_model(xml, [own, World(length=asked.length)], edit)
    refuse_idle_changes(plain, model, asked)
    scale_physics(model, asked)
    return model
