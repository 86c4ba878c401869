"""Tests of the program, with SciPy as the independent answer.

SPARSA_PROGRAM names the program (default: `sparsa` on the PATH) and SPARSA_DATA the data folder.
"""

import contextlib
import json
import os
import pty
import shutil
import subprocess
from pathlib import Path

import pytest


class Program:
    def __init__(self):
        name = os.environ.get("SPARSA_PROGRAM", "sparsa")
        found = shutil.which(name)
        assert found, f"{name} is not a program; set SPARSA_PROGRAM"
        self.path = os.path.abspath(found)

    def command(self, *arguments):
        return [self.path, *map(str, arguments)]

    def run(self, *arguments, **options):
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True, **options}
        return subprocess.run(self.command(*arguments), timeout=300, check=False, **options)

    def __call__(self, *arguments):
        """The output of a run that has to succeed, and to be silent on stderr."""
        done = self.run(*arguments)
        assert (done.returncode, done.stderr) == (0, "")
        return done.stdout

    def json(self, *arguments):
        return json.loads(self(*arguments, "--json"))

    def on_terminal(self, *arguments, until=None):
        """What a terminal on stderr is sent. The run is ended once that holds `until`."""
        screen, terminal = pty.openpty()
        command = self.command(*arguments)
        with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=terminal) as process:
            os.close(terminal)
            shown = b""
            with contextlib.suppress(OSError), open(screen, "rb", buffering=0) as stream:
                while more := stream.read(1000):
                    shown += more
                    if until and until in shown:
                        process.terminate()
        return shown

    def refusal(self, *arguments, status=1, **options):
        """The message of a run that has to fail."""
        done = self.run(*arguments, **options)
        assert (done.returncode, done.stdout) == (status, "")
        assert done.stderr.startswith("sparsa: ")
        return done.stderr


@pytest.fixture(scope="session")
def sparsa():
    return Program()


@pytest.fixture
def example(sparsa):
    """Runs one of the examples, which are built beside the program."""

    def run(name, *files, status=0):
        path = Path(sparsa.path).parent / "examples" / f"example_{name}"
        if not path.exists():
            pytest.skip(f"{path} is not built")
        done = subprocess.run([path, *files], capture_output=True, text=True, check=False)
        assert done.returncode == status, done.stdout + done.stderr
        return done.stdout + done.stderr

    return run


@pytest.fixture(scope="session")
def devices(sparsa):
    return sparsa.json("devices")


@pytest.fixture(params=["cpu", "gpu"])
def device(request, devices):
    if request.param == "gpu" and devices["gpus"] == 0:
        pytest.skip(devices["why_no_gpu"])
    return request.param


@pytest.fixture(autouse=True)
def _in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
