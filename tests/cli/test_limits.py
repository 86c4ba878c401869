"""Input that is too large or never ends, and output that has no room."""

import re
import resource
import signal
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest
import scipy.sparse as sp
from matrices import save
from test_files import has_begun_to_write

BANNER = "%%MatrixMarket matrix coordinate real general\n"
SIZES = r"out of memory on cpu: [\d.]+ [GT]B asked for, 1\.\d+ GB free"


def cap_memory():
    resource.setrlimit(resource.RLIMIT_AS, (2 * 10**9, 2 * 10**9))


def refusal_under_cap(sparsa, *arguments, **options):
    on_cpu = ("--device", "cpu", "--threads", 2)
    return sparsa.refusal(*arguments, *on_cpu, preexec_fn=cap_memory, **options)


@pytest.mark.parametrize("sizes", [f"{10**12} 1 1", f"9 9 {10**12}", f"9 9 {10**9}"])
def test_a_size_line_that_claims_too_much(sparsa, sizes):
    Path("a.mtx").write_text(f"{BANNER}{sizes}\n1 1 1\n")
    message = refusal_under_cap(sparsa, "multiply", "a.mtx", "--op-b", "t")
    assert re.search(f"a.mtx: line 2: .*{SIZES}", message)


def test_a_numpy_header_that_claims_too_much(sparsa):
    with open("a.npy", "wb") as file:
        header = {"descr": "<f8", "fortran_order": False, "shape": (10**12,)}
        np.lib.format.write_array_header_1_0(file, header)
    assert re.search(f"a.npy: {SIZES}", refusal_under_cap(sparsa, "info", "a.npy"))


def test_blocks_that_are_not_there_take_no_time(sparsa):
    arrays = {"data": np.empty((0, 2**50, 1)), "indices": np.empty(0, int), "indptr": [0, 0]}
    np.savez("a.npz", format="bsr", shape=[2**50, 1], **arrays)
    assert "out of memory" in refusal_under_cap(sparsa, "multiply", "a.npz", "--op-b", "t")


@pytest.mark.parametrize("start", ["", BANNER, f"{BANNER}2 2 1\n"])
def test_an_endless_line(sparsa, start):
    endless = ["sh", "-c", 'printf %s "$0"; tr "\\0" 1 </dev/zero', start]
    with subprocess.Popen(endless, stdout=subprocess.PIPE) as source:
        message = refusal_under_cap(sparsa, "info", "-", stdin=source.stdout)
    assert f"line {len(start.splitlines()) + 1}: the line is longer than 1 MiB" in message


def test_a_product_that_is_too_large(sparsa):
    save("u.npz", sp.csr_array(np.ones((30_000, 1))))
    assert re.search(SIZES, refusal_under_cap(sparsa, "multiply", "u.npz", "--op-b", "t"))


def test_a_full_standard_output(sparsa):
    with open("/dev/full", "w") as full:
        for arguments in (["generate", "fem", 3, "-o", "-"], ["devices"]):
            done = sparsa.run(*arguments, stdout=full)
            assert done.returncode == 1
            assert "No space left on device" in done.stderr


def test_a_killed_write_leaves_the_old_file(sparsa):
    Path("b.mtx.bz2").write_text("old")
    with subprocess.Popen(sparsa.command("generate", "fem", 20, "-o", "b.mtx.bz2")) as process:
        while process.poll() is None and not has_begun_to_write():
            time.sleep(0.01)
        process.kill()
    assert process.returncode == -signal.SIGKILL
    assert Path("b.mtx.bz2").read_text() == "old"
