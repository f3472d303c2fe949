import os

import imageio.v2 as imageio
import numpy as np
import pytest
from PIL import Image

from eairl import EairlError, Policy
from eairl.envs import describe_env
from eairl.rendering import Scene, render


def scene(env, label=""):
    return Scene(Policy(describe_env(env).layout, (4,)), env, label)


def test_a_gif_shows_the_motion_at_its_real_speed(tmp_path):
    assert render(scene("Pendulum-v1"), tmp_path / "swing.GIF", steps=20, size=64) == 21
    with Image.open(tmp_path / "swing.GIF") as gif:
        assert gif.size == (64, 64) and gif.n_frames > 10
        total = sum(gif.seek(frame) or gif.info["duration"] for frame in range(gif.n_frames))
    assert total == 21 * 50


def test_mujoco_is_drawn_without_a_display_and_beside_another_scene(tmp_path, monkeypatch, opengl):
    monkeypatch.delenv("DISPLAY", raising=False)
    monkeypatch.delenv("MUJOCO_GL", raising=False)
    scenes = [scene("eairl/PointMazeLeft-v0"), scene("Reacher-v5", "arm")]
    render(scenes, tmp_path / "both.mp4", steps=2, size=64)
    with imageio.get_reader(tmp_path / "both.mp4") as video:
        frames = np.array([frame for frame in video], int)
    assert frames.shape == (3, 64, 128, 3)
    red, green, _ = frames[0, :, :64].transpose(2, 0, 1)
    assert (red - green).max() > 40 and (green - red).max() > 40  # the ball and the goal
    assert frames[0, 20:, 64:].std() > 10
    assert "MUJOCO_GL" not in os.environ


@pytest.mark.parametrize("name", ["video.gif", "video.mp4"])
def test_only_our_own_video_is_replaced_and_with_the_same_bytes(tmp_path, name):
    out = tmp_path / name
    render(scene("Pendulum-v1"), out, steps=3, size=32)
    first = out.read_bytes()
    render(scene("Pendulum-v1"), out, steps=3, size=32)
    assert out.read_bytes() == first
    out.write_bytes(b"a holiday")
    with pytest.raises(EairlError, match="did not render it"):
        render(scene("Pendulum-v1"), out)
    assert out.read_bytes() == b"a holiday"


def test_missing_opengl_names_the_package(tmp_path, monkeypatch, opengl):
    maze = scene("eairl/PointMazeLeft-v0")
    monkeypatch.setenv("MUJOCO_GL", "osmesa")
    monkeypatch.delattr("mujoco.rendering.classic.gl_context.GLContext")
    with pytest.raises(EairlError, match="libosmesa6"):
        render(maze, tmp_path / "maze.gif")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("video.avi", {}, ".mp4 or .gif"),
        ("video.mp4", {"size": 33}, "even number"),
        ("video.gif", {"steps": 0}, "steps must"),
        ("video.gif", {"episode": -1}, "episode must"),
    ],
)
def test_bad_options_are_refused(tmp_path, name, options, message):
    with pytest.raises(EairlError, match=message):
        render(scene("Pendulum-v1"), tmp_path / name, **options)


def test_each_scene_has_its_own_label(tmp_path):
    render([scene("Pendulum-v1", "first"), scene("Pendulum-v1")], tmp_path / "two.gif", steps=1, size=96)
    with Image.open(tmp_path / "two.gif") as gif:
        ink = np.asarray(gif.convert("L")) < 40  # only a label's outline is this dark
    assert ink[:, :96].any() and not ink[:, 96:].any()


def test_a_goal_is_marked(tmp_path, opengl):
    render(scene("eairl/Arm-v0"), tmp_path / "arm.gif", steps=1, size=128)
    with Image.open(tmp_path / "arm.gif") as gif:
        red, green, _ = np.asarray(gif.convert("RGB"), int).transpose(2, 0, 1)
    assert (green - red).max() > 30  # nothing else is green
