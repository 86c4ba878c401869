"""Usage, and the commands other than multiply and convert."""

import os
from pathlib import Path

import numpy as np
import pytest
import scipy.sparse as sp
from matrices import assert_equal, load, random_sparse, save

COMMANDS = ["multiply", "info", "convert", "print", "generate", "devices", "solve", "eigs", "spy"]


@pytest.mark.parametrize("command", COMMANDS)
def test_help_has_an_example(sparsa, command):
    assert command in sparsa("--help")
    assert f"Example:\n  sparsa {command}" in sparsa(command, "--help")


@pytest.mark.parametrize(
    "line",
    [
        "",
        "multiplie a.mtx",
        "multiply",
        "multiply a.mtx b.mtx c.mtx",
        "multiply a.mtx --op-a x",
        "multiply a.mtx --repeat 0",
        "info a.mtx --threads 1.5",
        "info a.mtx --device gpu:-1",
        "info a.mtx --type f16",
        "info a.mtx --unknown",
        "convert a.mtx",
        "generate cube 3 -o a.mtx",
        "generate fem 0 -o a.mtx",
        "generate fem 3",
        "solve a.mtx --method lu",
        "solve a.mtx --rtol nan",
        "eigs a.mtx -k 0",
        "spy a.mtx --size 100000",
    ],
)
def test_bad_usage_exits_with_2(sparsa, line):
    assert "--help" in sparsa.refusal(*line.split(), status=2)


@pytest.mark.parametrize("command", ["multiply", "info", "print", "solve", "eigs", "spy"])
def test_an_absent_gpu_is_an_error(sparsa, devices, command):
    absent = f"gpu:{devices['gpus']}" if devices["gpus"] else "gpu"
    message = sparsa.refusal(command, save("a.mtx", sp.eye(2)), "--device", absent)
    assert devices.get("why_no_gpu", absent) in message


def test_devices(sparsa, devices):
    names = ["cpu", *(f"gpu:{number}" for number in range(devices["gpus"]))]
    assert [device["name"] for device in devices["devices"]] == names
    assert devices.get("why_no_gpu", "gpu:0") in sparsa("devices")
    assert sparsa.json("--threads", 3, "devices")["threads"] == 3


def test_json_survives_any_file_name(sparsa):
    name = 'a "b"\\\n.mtx'
    assert sparsa.json("generate", "fem", 1, "-o", name)["output"] == name
    assert sparsa.json("generate", "fem", 1, "-o", os.fsdecode(b"\xff.mtx"))["rows"] == 3


def test_a_terminal_is_told_what_goes_on(sparsa):
    shown = sparsa.on_terminal("multiply", save("a.mtx", sp.eye(2)))
    assert b"multiplying on cpu" in shown
    assert shown.endswith(b"\r\x1b[K")


def test_info(sparsa):
    a = sp.csr_array(([3.0, 0.0, 4.0, 12.0], [0, 1, 4, 1], [0, 3, 3, 3, 4]), (4, 5))
    expected = {
        **{"rows": 4, "cols": 5, "nnz": 4, "field": "real", "frobenius_norm": pytest.approx(13)},
        **{"shortest_row": 0, "longest_row": 3, "mean_row": 1, "empty_rows": 2, "stored_zeros": 1},
        **{"lower_bandwidth": 2, "upper_bandwidth": 4, "symmetry": "general", "block_size": 1},
    }
    report = sparsa.json("info", save("a.npz", a))
    assert {key: report[key] for key in expected} == expected
    assert "4 x 5, 4 entries" in sparsa("info", "a.npz")
    assert sparsa.json("info", save("a.npy", a.toarray()))["nnz"] == 3
    assert sparsa.json("info", save("a.npz", sp.csr_array((0, 0))))["longest_row"] == 0


def test_info_takes_no_memory_for_empty_columns(sparsa):
    a = sp.csr_array(([3.0, 4.0], [5, 2**40], [0, 1, 2]), (2, 2**41))
    assert sparsa.json("info", save("a.mtx", a))["upper_bandwidth"] == 2**40 - 1


def test_info_finds_the_symmetry_of_the_values(sparsa):
    a = random_sparse(20, 20, complex)
    for matrix, expected in [
        (a, ("general", False)),
        (a + 2 * a.T, ("general", True)),
        (a + a.T, ("symmetric", True)),
        (a - a.T, ("skew-symmetric", True)),
        (a + a.conj().T, ("hermitian", True)),
    ]:
        report = sparsa.json("info", save("a.npz", matrix))
        assert (report["symmetry"], report["symmetric_pattern"]) == expected


def test_print_shows_a_small_matrix_in_full(sparsa):
    a = sp.csr_array(([1.5, 0.0, -20.0], [0, 2, 1], [0, 2, 3]))
    assert sparsa("print", save("a.mtx", a)).splitlines() == [
        "matrix  2 x 3, 3 entries",
        "     [1]  [2]  [3]",
        "[1]  1.5    .    0",
        "[2]    .  -20    .",
    ]
    assert "1-2i" in sparsa("print", save("a.npy", np.array([1 - 2j])))
    assert sparsa.json("print", "a.npy")["entries"] == [
        {"row": 1, "col": 1, "value": 1, "imag": -2}
    ]


def test_print_shows_the_corners_of_a_large_matrix(sparsa):
    a = sp.coo_array(([1, 2, 3, 4, 77], ([0, 0, 999, 999, 500], [0, 999, 0, 999, 500])))
    lines = [line.split() for line in sparsa("print", save("a.mtx", a)).splitlines()]
    assert len(lines) == 15
    assert lines[2] == ["[1]", "1", ".", ".", "...", ".", ".", "2"]
    assert lines[-1] == ["[1000]", "3", ".", ".", "...", ".", ".", "4"]


def generated(sparsa, *arguments):
    sparsa("generate", *arguments, "-o", "a.npz")
    return load("a.npz")


@pytest.mark.parametrize("n", [1, 2, 5])
def test_stencils(sparsa, n):
    ones = np.eye(n, k=-1) + np.eye(n) + np.eye(n, k=1)
    line = 3 * np.eye(n) - ones
    assert_equal(generated(sparsa, "stencil5", n), sp.kronsum(line, line))
    assert_equal(generated(sparsa, "stencil7", n), sp.kronsum(sp.kronsum(line, line), line))
    box = np.kron(np.kron(ones, ones), ones)
    assert_equal(generated(sparsa, "stencil27", n), 27 * np.eye(n**3) - box)


@pytest.mark.parametrize(("flags", "unknowns"), [([], 3), (["--unknowns", 2, "--type", "c128"], 2)])
def test_fem_is_positive_definite_and_in_blocks(sparsa, flags, unknowns):
    nodes = generated(sparsa, "stencil27", 4).toarray() != 0
    a = generated(sparsa, "fem", 4, *flags).toarray()
    assert_equal(a != 0, np.kron(nodes, np.ones((unknowns, unknowns), bool)))
    assert_equal(a, a.conj().T)
    assert np.linalg.eigvalsh(a).min() > 0
    assert sparsa.json("info", "a.npz")["block_size"] == unknowns


@pytest.mark.parametrize(("kind", "longest"), [("random", (5, 5)), ("powerlaw", (200, 2000))])
def test_graphs(sparsa, kind, longest):
    a = generated(sparsa, kind, 10000, "--degree", 5)
    assert a.shape == (10000, 10000)
    assert 49500 < a.nnz <= 50000
    assert longest[0] <= np.diff(a.indptr).max() <= longest[1]


@pytest.mark.parametrize("kind", ["fem", "random", "powerlaw"])
def test_the_seed_decides_the_matrix(sparsa, kind):
    def text(*flags):
        sparsa("generate", kind, 9, "-o", "a.mtx", *flags)
        return Path("a.mtx").read_text()

    assert text("--threads", 1) == text("--threads", 3) != text("--seed", 2)


@pytest.mark.parametrize("kind", ["stencil5", "fem", "powerlaw"])
@pytest.mark.parametrize("size", [10**12, 2**63 - 1])
def test_an_impossible_size_is_refused(sparsa, kind, size):
    message = sparsa.refusal("generate", kind, size, "-o", "a.mtx")
    assert "too large" in message or "out of memory" in message
