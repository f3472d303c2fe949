import sys
import time
from contextlib import suppress

import psutil
import pytest
import yaml


class ToyStudy:
    """A DVC folder whose stages are shell commands."""

    # A test run in the background inherits an ignored SIGINT, which a user's terminal does not.
    eairl_run = (
        *(sys.executable, "-P", "-c"),
        "import signal, stages.app; signal.signal(2, signal.default_int_handler); raise SystemExit(stages.app.main())",
        "run",
    )

    def __init__(self, folder, stages):
        self.folder = folder
        (folder / ".dvc").mkdir(parents=True)
        (folder / ".dvc/config").write_text("[core]\nanalytics = false\ncheck_update = false\nno_scm = true\n")
        self.write("source", "1")
        self.define(stages)

    def define(self, stages):
        self.write("dvc.yaml", yaml.safe_dump({"stages": stages}, sort_keys=False))

    def write(self, name, text):
        (self.folder / name).write_text(text)

    def read(self, name):
        return (self.folder / name).read_text()

    def processes(self, **variables):
        """The live processes of this study's stages that have these environment variables."""
        found = []
        for process in psutil.process_iter():
            with suppress(psutil.Error):
                if process.environ().items() >= {"DVC_ROOT": str(self.folder), **variables}.items():
                    found.append(process)
        return found

    def wait_for(self, name):
        self.wait_until(lambda: (self.folder / name).exists() and self.read(name))

    @staticmethod
    def wait_until(condition, seconds=90):
        deadline = time.monotonic() + seconds
        while not condition():
            assert time.monotonic() < deadline, "waited in vain"
            time.sleep(0.02)


@pytest.fixture
def toy(tmp_path):
    return lambda stages, name="study": ToyStudy(tmp_path / name, stages)


@pytest.fixture
def stage():
    return lambda cmd, out, *deps, **more: {"cmd": cmd, "deps": list(deps or ["source"]), "outs": [out], **more}
