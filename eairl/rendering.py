"""Videos of policies, drawn without a display."""

import importlib
import io
import itertools
import math
import os
import sys
import tempfile
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import gymnasium
import numpy as np
from PIL import Image, ImageDraw, ImageFont, ImageOps

from eairl.envs import EnvRef, describe_env, env_ref, make_env
from eairl.envs.single import TaskEnv
from eairl.errors import EairlError
from eairl.files import write_atomically
from eairl.seeds import FIRST_EVALUATION_SEED

if TYPE_CHECKING:
    from eairl.rl.policy import Policy

SMALLEST, LARGEST = 32, 2048  # pixels along a side
_MOST_FRAMES_A_SECOND = 30
_SIGNATURE = "Rendered by eairl"  # in each file's comment, so that no other video is replaced


@dataclass(frozen=True)
class Scene:
    policy: Policy
    env: str | EnvRef
    label: str = ""


def render(
    scenes: Scene | Sequence[Scene],
    out: str | Path,
    *,
    episode: int = 0,
    steps: int | None = None,
    size: int = 480,
    on_progress: Callable[[int, int], None] | None = None,
) -> int:
    """Write an evaluation episode of each scene, side by side, as an MP4 or a GIF. Returns the number of frames.

    `on_progress` is given the frames drawn and the most that there can be.
    """
    out, scenes = Path(out), [scenes] if isinstance(scenes, Scene) else scenes
    _check(out, episode, steps, size)
    with ExitStack() as stack:
        refs = [env_ref(scene.env) for scene in scenes]
        envs = [stack.enter_context(_drawable(ref, size)) for ref in refs]
        rates = [env.metadata.get("render_fps") or _MOST_FRAMES_A_SECOND for env in envs]
        fps = rates[0] / math.ceil(rates[0] / _MOST_FRAMES_A_SECOND)
        strides = [rate / fps for rate in rates]
        limits = [min(steps or ref.horizon(), ref.horizon()) for ref in refs]
        films = [
            map(partial(_panel, size=size, label=scene.label), _play(scene.policy, ref, env, episode, limit, stride))
            for scene, ref, env, limit, stride in zip(scenes, refs, envs, limits, strides, strict=True)
        ]
        most = max(math.ceil(limit / stride) for limit, stride in zip(limits, strides, strict=True)) + 1
        drawn = 0

        def frames() -> Iterator[np.ndarray]:
            nonlocal drawn
            for frame in _side_by_side(films):
                drawn += 1
                if on_progress:
                    on_progress(drawn, most)
                yield frame

        write_atomically(out, _ENCODERS[out.suffix.lower()](frames(), fps))
    return drawn


def _check(out: Path, episode: int, steps: int | None, size: int) -> None:
    if out.suffix.lower() not in _ENCODERS:
        raise EairlError(f"Cannot tell the kind of video from {out.name!r}. End the name with .mp4 or .gif.")
    if out.exists() and not (out.is_file() and _SIGNATURE.encode() in out.read_bytes()):
        raise EairlError(f"{out} exists, and eairl did not render it. Choose another name, or delete it.")
    if not SMALLEST <= size <= LARGEST or size % 2:
        raise EairlError(f"size must be an even number from {SMALLEST} to {LARGEST}, not {size}.")
    if episode < 0:
        raise EairlError(f"episode must be 0 or more, not {episode}.")
    if steps is not None and steps < 1:
        raise EairlError(f"steps must be 1 or more, not {steps}.")


@contextmanager
def _drawable(ref: EnvRef, size: int) -> Iterator[gymnasium.Env]:
    with closing(make_env(ref)) as plain:
        inner = plain.unwrapped
        if "rgb_array" not in inner.metadata.get("render_modes", ()):
            raise EairlError(f"{ref.id} cannot be drawn. Give it the render mode 'rgb_array'.")
        needs_opengl = hasattr(inner, "mujoco_renderer") or hasattr(getattr(inner, "simulator", None), "model")
    with ExitStack() as stack:
        if needs_opengl:
            stack.enter_context(_headless_opengl())
        sizes = {"width": size, "height": size} if isinstance(inner, TaskEnv) else {}
        yield stack.enter_context(closing(make_env(ref, render_mode="rgb_array", **sizes)))


@contextmanager
def _headless_opengl() -> Iterator[None]:
    """On Linux, software OpenGL unless MUJOCO_GL says otherwise; MuJoCo's own default needs a display."""
    chosen = os.environ.get("MUJOCO_GL")
    try:
        try:
            import mujoco
            import mujoco.rendering.classic.gl_context as backend

            if sys.platform == "linux" and chosen is None:
                os.environ["MUJOCO_GL"] = "osmesa"
                importlib.reload(backend)  # it reads the variable once, and MuJoCo may have been imported long ago
            with warnings.catch_warnings(action="ignore"):
                mujoco.Renderer(mujoco.MjModel.from_xml_string("<mujoco/>"), SMALLEST, SMALLEST).close()
        except Exception as error:
            raise EairlError(
                f"OpenGL is missing or cannot start (MUJOCO_GL={os.environ.get('MUJOCO_GL', '')}).\n"
                "Install OSMesa (`apt install libosmesa6` on Debian or Ubuntu) and unset MUJOCO_GL; egl uses a GPU."
            ) from error
        yield
    finally:
        if chosen is None:
            os.environ.pop("MUJOCO_GL", None)


def _play(
    policy: Policy, ref: EnvRef, env: gymnasium.Env, episode: int, steps: int, stride: float
) -> Iterator[np.ndarray]:
    """Pictures of the start, of every `stride` steps, and of the end."""
    actor = policy.actor_in(describe_env(ref).layout, ref.id)
    observation, _ = env.reset(seed=FIRST_EVALUATION_SEED + episode)
    yield _picture(env)
    shown = 0
    for step in range(1, steps + 1):
        action = actor(np.asarray(gymnasium.spaces.flatten(env.observation_space, observation))[None])[0]
        observation, _, terminated, truncated, _ = env.step(action.astype(env.action_space.dtype))
        ended = terminated or truncated or step == steps
        while shown < (math.ceil if ended else math.floor)(step / stride):
            shown += 1
            yield _picture(env)
        if ended:
            return


def _picture(env: gymnasium.Env) -> np.ndarray:
    try:
        return np.asarray(env.render())
    except (gymnasium.error.DependencyNotInstalled, ImportError) as error:
        raise EairlError(f"Drawing this environment needs another package: {error}") from error


def _panel(picture: np.ndarray, size: int, label: str) -> np.ndarray:
    image = ImageOps.pad(Image.fromarray(picture).convert("RGB"), (size, size), color="white")
    if label:
        font = ImageFont.load_default(max(10, size // 16))
        ImageDraw.Draw(image).text((size // 30,) * 2, label, "white", font, stroke_width=2, stroke_fill="black")
    return np.asarray(image)


def _side_by_side(films: Sequence[Iterable[np.ndarray]]) -> Iterator[np.ndarray]:
    """A film that has ended holds its last picture."""
    shown: dict[int, np.ndarray] = {}
    for panels in itertools.zip_longest(*films):
        shown |= {place: panel for place, panel in enumerate(panels) if panel is not None}
        yield np.concatenate(list(shown.values()), axis=1)


def _gif(frames: Iterator[np.ndarray], fps: float) -> bytes:
    images = (Image.fromarray(frame).quantize(128) for frame in frames)
    file = io.BytesIO()
    next(images).save(file, "GIF", save_all=True, append_images=images, duration=1000 / fps, loop=0, comment=_SIGNATURE)
    return file.getvalue()


def _mp4(frames: Iterator[np.ndarray], fps: float) -> bytes:
    import imageio.v2 as imageio

    # One thread, because x264's output depends on how many it has.
    options = ["-metadata", f"comment={_SIGNATURE}", "-movflags", "+faststart", "-threads", "1"]
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "video.mp4"
        with imageio.get_writer(path, fps=fps, macro_block_size=2, output_params=options) as writer:
            for frame in frames:
                writer.append_data(frame)  # type: ignore[attr-defined]
        return path.read_bytes()


_ENCODERS = {".gif": _gif, ".mp4": _mp4}
