"""The command lines in the manual and in --help, run on the files that they take for granted."""

import json
import os
import re
import shlex
import subprocess
import tarfile
from pathlib import Path

import numpy as np
import pytest
import scipy.io
import scipy.sparse as sp
from manual import blocks

PROGRAM = Path(os.environ["SPARSA_PROGRAM"])
LINES = [
    line
    for block in blocks("sh")
    for line in block.code.splitlines()
    if re.match(r"(mpirun -n \d+ )?(build/)?sparsa(-mpi)? ", line)
]


def output_of(*command):
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.fixture(autouse=True)
def _assumed_files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("build").mkdir()
    a = sp.diags_array([-1.0, 3.0, -1.0], offsets=[-1, 0, 1], shape=(60, 60), format="csr")
    for name in ("A", "B", "build/demo"):
        scipy.io.mmwrite(f"{name}.mtx", a)
        sp.save_npz(f"{name}.npz", a)
    with tarfile.open("bcsstk16.tar.gz", "w:gz") as archive:
        archive.add("A.mtx", "bcsstk16/bcsstk16.mtx")
    for name in ("b", "x"):
        scipy.io.mmwrite(f"{name}.mtx", np.ones((60, 1)))
        np.save(name, np.ones(60))


def run(line):
    words = shlex.split(line, comments=True)
    if (
        "gpu" in words
        and not (found := json.loads(output_of(PROGRAM, "devices", "--json")))["gpus"]
    ):
        pytest.skip(found["why_no_gpu"])
    if words[0] == "mpirun" and "MPIEXEC" not in os.environ:
        pytest.skip("MPIEXEC names no launcher")
    programs = {name: PROGRAM.with_name(name) for name in ("sparsa", "sparsa-mpi")}
    programs["mpirun"] = os.environ.get("MPIEXEC")
    result = Path(words[words.index("-o") + 1]) if "-o" in words else None
    if result:
        result.unlink(missing_ok=True)
    assert output_of(*(programs.get(word.removeprefix("build/"), word) for word in words))
    assert result is None or result.stat().st_size > 0


@pytest.mark.parametrize("line", LINES)
def test_the_manual(line):
    run(line)


def test_each_example_in_help():
    commands = re.findall(r"^  (\w+)  ", output_of(PROGRAM, "--help"), re.MULTILINE)
    assert "multiply" in commands
    for command in sorted(commands, key="generate".__eq__):  # It writes another A.mtx.
        run(output_of(PROGRAM, command, "--help").split("Example:\n")[1].strip())
