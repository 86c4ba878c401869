"""sparsa-mpi, which lies beside sparsa, under the launcher that MPIEXEC names."""

import os
import re
import resource
import signal
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest
import scipy.sparse as sp
from conftest import Program
from matrices import load, random_dense, random_sparse, save
from test_multiply import KINDS, assert_close, check_ops

LAUNCHER = os.environ.get("MPIEXEC", "mpirun")


class Launched(Program):
    def __init__(self, ranks):
        super().__init__()
        self.path += "-mpi"
        self.ranks = ranks
        self.last_rank_shell = None

    def command(self, *arguments):
        program = super().command(*arguments)
        if self.last_rank_shell is None:
            return [LAUNCHER, "-n", str(self.ranks), *program]
        last = ["sh", "-c", f'{self.last_rank_shell}; exec "$@"', "sh", *program]
        return [LAUNCHER, "-n", str(self.ranks - 1), *program, ":", "-n", "1", *last]

    def refusal(self, *arguments, status=1, **options):
        """The one message, without what the launcher adds."""
        done = self.run(*arguments, **options)
        assert (done.returncode, done.stdout) == (status, "")
        (message,) = re.findall("^sparsa: .*", done.stderr, re.MULTILINE)
        return message


@pytest.fixture
def ranks():
    return Launched(3)


def chain(size):
    return sp.csr_array(sp.diags([-1.0, 2.5, -1.0], [-1, 0, 1], (size, size)))


def test_the_file_and_the_report_of_one_process(sparsa, ranks, device):
    arguments = ["multiply", save("a.mtx", random_sparse(60, 60)), "--device", device]
    alone = sparsa.json(*arguments, "-o", "alone.mtx")
    report = ranks.json(*arguments, "-o", "c.mtx", "--repeat", 2, "--threads", 1)
    for key in ("rows", "cols", "nnz", "products", "device", "type"):
        assert report[key] == alone[key]
    assert report["ranks"] == 3
    assert_close(load("c.mtx"), load("alone.mtx"))
    assert device == "gpu" or Path("c.mtx").read_bytes() == Path("alone.mtx").read_bytes()


@pytest.mark.parametrize(("op_a", "op_b"), ["nt", "hn", "th"])
@pytest.mark.parametrize("kinds", KINDS)
def test_ops_on_each_side(ranks, device, kinds, op_a, op_b):
    check_ops(ranks, device, kinds, op_a, op_b, dense_b="b.mtx")


@pytest.mark.parametrize("kind", [sp.csr_array, np.asarray])
def test_one_file_of_fewer_rows_than_ranks(ranks, kind):
    a = random_dense((2, 9))
    ranks("multiply", save("a.mtx", kind(a)), "--op-b", "t", "-o", "c.mtx", "--type", "f32")
    assert_close(load("c.mtx"), a @ a.T, 1e-6)


@pytest.mark.parametrize("name", ["a.npz", "a.npy"])
def test_a_vector_gives_a_vector(ranks, name):
    a, x = random_dense((9, 9)), random_dense(9)
    files = [save(name, sp.csr_array(a) if name == "a.npz" else a), save("x.npy", x)]
    ranks("multiply", *files, "-o", "y.npy")
    assert_close(load("y.npy"), a @ x)
    ranks("multiply", *reversed(files), "-o", "y.npy")
    assert_close(load("y.npy"), x @ a)


@pytest.mark.parametrize("names", [("a.mtx", "b.mtx"), ("a.mtx", "b.npy"), ("a.npy", "b.mtx")])
def test_zeros_are_dropped_on_request(ranks, names):
    a, b = np.array([[1.0, 1], [0, 1]]), np.array([[1.0, 2, 5], [-1, 3, 0]])
    files = [
        save(name, sp.csr_array(x) if name.endswith(".mtx") else x)
        for name, x in zip(names, (a, b), strict=True)
    ]
    report = ranks.json("multiply", *files, "--drop-zeros", "-o", "c.mtx")
    assert report["nnz"] == load("c.mtx").nnz == 4
    assert_close(load("c.mtx"), a @ b)


def test_standard_input_and_output(sparsa, ranks):
    name = save("a.mtx", random_sparse(9, 9))
    done = ranks.run("multiply", "-", "-o", "-", input=Path(name).read_text())
    assert (done.returncode, done.stdout) == (0, sparsa.run("multiply", name, "-o", "-").stdout)


@pytest.mark.parametrize(
    ("name", "a", "method"),
    [
        ("symmetric.mtx", chain(40), "cg"),
        ("symmetric.npz", chain(40), "cg"),
        ("symmetric.mtx", chain(40) * (1 + 1j), "gmres"),
        ("general.mtx", chain(40) + sp.eye(40, k=7) / 3, "gmres"),
        ("tall.mtx", sp.vstack([chain(20), sp.eye(20)]), "lsqr"),
    ],
)
def test_solve_chooses_as_one_process_does(sparsa, ranks, device, name, a, method):
    b = random_dense(a.shape[0])
    arguments = ["solve", save(name, a), save("b.npy", b), "--rtol", 1e-12, "--device", device]
    alone, report = sparsa.json(*arguments), ranks.json(*arguments, "-o", "x.npy")
    assert report["method"] == alone["method"] == method
    for key in ("preconditioner", "converged"):
        assert report[key] == alone[key]
    assert abs(report["iterations"] - alone["iterations"]) <= 1
    assert_close(load("x.npy"), np.linalg.lstsq(a.toarray(), b)[0], 1e-9)


def test_a_solve_that_does_not_converge(ranks):
    done = ranks.run("solve", save("a.mtx", chain(40)), "--max-iterations", 2)
    assert done.returncode == 3
    assert done.stdout.count("not converged") == done.stderr.count("not converged") == 1


def test_help_and_bad_usage_come_once(ranks):
    text = ranks("--help")
    assert text.count("mpirun -n 4 sparsa-mpi multiply") == 1
    assert "eigs" not in text
    assert "info is not a command" in ranks.refusal("info", "a.mtx", status=2)


def test_bad_input_gets_the_message_of_one_process(sparsa, ranks):
    text = Path(save("a.mtx", random_sparse(40, 40))).read_text()
    Path("bad.mtx").write_text(text[: text.rindex(" ")] + " x\n")
    for arguments in (["bad.mtx", "-o", "c.mtx"], ["a.mtx", "-o", "no/c.mtx"]):
        expected = sparsa.refusal("multiply", *arguments).strip()
        assert ranks.refusal("multiply", *arguments).startswith(expected)
    assert sorted(os.listdir()) == ["a.mtx", "bad.mtx"]


def test_lack_of_memory_on_one_rank(ranks):
    name = save("u.npz", sp.csr_array(np.ones((12000, 1))))
    ranks.last_rank_shell = "ulimit -d 300000"
    message = ranks.refusal("multiply", name, "--op-b", "t", "--device", "cpu", "-o", "c.mtx")
    assert re.fullmatch(r"sparsa: out of memory on cpu: .* \(on rank 2\)", message)
    assert os.listdir() == [name]


def test_indices_widen_for_a_share_past_32_bits():
    """A rank's 2.2e9 entries get as far as asking for memory, of which this run has too little."""

    def limit_memory():
        resource.setrlimit(resource.RLIMIT_AS, (4 << 30, 4 << 30))

    name = save("u.npz", sp.csr_array(np.ones((66000, 1))))
    flags = ["--op-b", "t", "--device", "cpu"]
    message = Launched(2).refusal("multiply", name, *flags, preexec_fn=limit_memory)
    assert "out of memory on cpu: 17.42 GB asked for" in message


def test_a_failed_write_on_one_rank_leaves_no_file(ranks):
    name = save("a.npz", sp.csr_array(random_dense((1100, 1))))
    ranks.last_rank_shell = "ulimit -f 20000"
    message = ranks.refusal("multiply", name, "--op-b", "t", "-o", "c.mtx")
    assert "c.mtx: cannot write: File too large (on rank 2)" in message
    assert os.listdir() == [name]


def test_an_interrupted_write_leaves_no_file(ranks):
    name = save("a.npz", sp.csr_array(random_dense((4000, 1))))
    command = ranks.command("multiply", name, "--op-b", "t", "-o", "c.mtx.gz")
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as job:
        while job.poll() is None and not any(f.stat().st_size > 1000 for f in Path().glob(".*")):
            time.sleep(0.05)
        job.send_signal(signal.SIGINT)
    assert os.listdir() == [name]
