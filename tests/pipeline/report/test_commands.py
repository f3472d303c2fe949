from PIL import Image

from stages.app import main


def test_report_says_where_it_wrote_and_what_is_missing(planned, monkeypatch, capsys):
    monkeypatch.chdir(planned().root)
    assert main(["report"]) == 0
    printed = capsys.readouterr().out
    assert "report/report.html" in printed and "11 of 11" in printed


def test_report_outside_a_study_says_how_to_start_one(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    assert main(["report"]) == 2
    assert "eairl init" in capsys.readouterr().err and not list(tmp_path.iterdir())


def test_render_shows_runs_side_by_side_in_another_world(finished, tmp_path, capsys):
    runs = [str(run.folder) for run in finished().select("train", method="eairl")]
    command = ["render", *runs, "--out", str(tmp_path / "two.gif"), "--size", "48", "--steps", "4"]
    assert main([*command, "--set", "world.mass=3", "--label", "old", "--label", "new"]) == 0
    with Image.open(tmp_path / "two.gif") as gif:
        assert gif.size == (96, 48)
    assert main([*command, "--label", "old"]) == 2
    assert "one label for each run" in capsys.readouterr().err
    assert main([*command, "--env", "Acrobot-v1"]) == 2
    assert "does not fit" in capsys.readouterr().err
