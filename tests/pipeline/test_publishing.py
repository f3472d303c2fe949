import errno
import os

import pytest

from eairl import EairlError
from pipeline.artifacts.publishing import clear_output, publishing, work_folder


def publish(out, text, kind="notes"):
    with publishing(out, kind) as folder:
        (folder / "content").write_text(text)


@pytest.fixture
def out(tmp_path):
    publish(tmp_path / "out", "first")
    return tmp_path / "out"


def test_our_own_output_is_replaced_and_nothing_else_is_left(out):
    with publishing(out, "notes") as folder:
        (folder / "content").write_text("second")
        assert (out / "content").read_text() == "first"
    assert (out / "content").read_text() == "second"
    assert list(out.parent.iterdir()) == [out]


def test_a_full_disk_spoils_nothing(out):
    with pytest.raises(EairlError, match="No space left"), publishing(out, "notes") as folder:
        (folder / "content").write_text("sec")
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
    assert (out / "content").read_text() == "first"
    assert list(out.parent.iterdir()) == [out]


def test_a_second_writer_is_refused_even_through_a_link(out):
    link = out.with_name("link")
    link.symlink_to(out)
    with publishing(out, "notes") as folder:
        (folder / "content").write_text("second")
        for path in (out, link):
            with pytest.raises(EairlError, match="Another command"):
                publish(path, "third")
    assert (out / "content").read_text() == "second"


def test_a_folder_of_the_users_is_never_replaced(tmp_path):
    (tmp_path / "content").write_text("theirs")
    with pytest.raises(EairlError, match="no eairl command wrote"):
        publish(tmp_path, "ours")
    assert (tmp_path / "content").read_text() == "theirs"


def test_a_file_that_the_user_adds_even_meanwhile_is_kept(out):
    with pytest.raises(EairlError, match=r"video\.mp4"), publishing(out, "notes"):
        (out / "video.mp4").write_text("theirs")
    assert (out / "video.mp4").read_text() == "theirs"


def test_a_kill_between_the_two_renames_loses_nothing(out):
    work_folder(out).mkdir()
    out.rename(work_folder(out) / "old")
    with pytest.raises(KeyboardInterrupt), publishing(out, "notes"):
        raise KeyboardInterrupt
    assert (out / "content").read_text() == "first"


def test_a_text_file_of_ours_is_kept_once_the_user_has_edited_it(tmp_path):
    out = tmp_path / "out"
    with publishing(out, "notes") as folder:
        (folder / "reward.yaml").write_text("ours")
    (out / "reward.yaml").write_text("theirs")
    for replace in (lambda: publish(out, "new"), lambda: clear_output(out)):
        with pytest.raises(EairlError, match=r"reward\.yaml, which has been edited"):
            replace()
    assert (out / "reward.yaml").read_text() == "theirs"
