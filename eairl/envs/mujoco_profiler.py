"""Switching off MuJoCo's built-in profiler, which its Python bindings switch on for the whole process."""

import ctypes
from pathlib import Path

_LIBRARY_NAMES = ("libmujoco.so*", "libmujoco.*dylib", "mujoco.dll")


def stop_profiler() -> None:
    """It reads the clock dozens of times a step, which is up to half the cost of a small model. States are the same.

    `set_mjcb_time(None)` only puts the bindings' own clock back, so the C library's variable is cleared instead.
    """
    import mujoco

    if mujoco.get_mjcb_time() is None:  # a clock that the user installed stays
        for name in _LIBRARY_NAMES:
            for library in Path(mujoco.__file__).parent.glob(name):
                ctypes.c_void_p.in_dll(ctypes.CDLL(str(library)), "mjcb_time").value = None
