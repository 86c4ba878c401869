import resource
from pathlib import Path

import numpy as np
import pytest
import scipy.sparse as sp
from matrices import DATA, dense, load, random_dense, random_sparse, rows_of, save

OPS = {"n": lambda a: a, "t": lambda a: a.T, "h": lambda a: a.conj().T}
KINDS = ["sparse x sparse", "sparse x dense", "dense x sparse"]


def assert_close(actual, expected, tolerance=1e-13):
    assert actual.shape == expected.shape
    scale = abs(dense(expected)).max()
    np.testing.assert_allclose(dense(actual), dense(expected), rtol=0, atol=tolerance * scale)


@pytest.mark.parametrize("row", rows_of("matrices/INDEX.tsv", "name"))
def test_real_matrices(sparsa, device, row):
    source = DATA / "matrices" / f"{row['name']}.mtx.xz"
    op = "n" if row["rows"] == row["cols"] else "t"
    report = sparsa.json("multiply", source, "--op-b", op, "-o", "c.npz", "--device", device)
    assert (report["nnz"], report["products"]) == (int(row["product_nnz"]), int(row["products"]))
    assert report["device"].startswith(device)

    a, c = load(source), load("c.npz")
    Path("c.npz").unlink()
    assert c.nnz == report["nnz"]
    assert c.has_canonical_format
    excess = abs(c - a @ OPS[op](a))
    if excess.nnz > 0:
        assert (excess - 1e-12 * (abs(a) @ abs(OPS[op](a)))).max() <= 0


def check_ops(program, device, kinds, op_a, op_b, dense_b="b.npy"):
    left, right = random_sparse(11, 13, complex), random_sparse(13, 7, complex, seed=2)
    a, b = OPS[op_a](left), OPS[op_b](right)
    a = save("a.npy", a.toarray()) if kinds.startswith("dense") else save("a.mtx", a)
    b = save(dense_b, b.toarray()) if kinds.endswith("dense") else save("b.npz", b)
    program("multiply", a, b, "--op-a", op_a, "--op-b", op_b, "-o", "c.mtx", "--device", device)
    assert_close(load("c.mtx"), left @ right)
    assert sp.issparse(load("c.mtx")) == ("dense" not in kinds)


@pytest.mark.parametrize("op_a", OPS)
@pytest.mark.parametrize("op_b", OPS)
@pytest.mark.parametrize("kinds", KINDS)
def test_each_op_on_each_side(sparsa, device, kinds, op_a, op_b):
    check_ops(sparsa, device, kinds, op_a, op_b)


def test_a_vector_gives_a_vector(sparsa, device):
    a, x = random_sparse(9, 9), random_dense(9)
    files = [save("a.mtx", a), save("x.npy", x)]
    report = sparsa.json("multiply", *files, "-o", "y.npy", "--device", device)
    assert (report["rows"], report["cols"], report["products"]) == (9, 1, a.nnz)
    assert_close(load("y.npy"), a @ x)
    sparsa("multiply", *reversed(files), "-o", "y.npy", "--device", device)
    assert_close(load("y.npy"), x @ a)


def test_zeros_are_dropped_on_request(sparsa, device):
    left, right = np.array([[1.0, 1], [0, 1e-150]]), np.array([[1, 2], [-1, 3e-150]])
    a = save("a.mtx", sp.coo_array(left))
    for b in (save("b.mtx", sp.coo_array(right)), save("b.npy", right)):
        assert sparsa.json("multiply", a, b, "--device", device)["nnz"] == 4
        report = sparsa.json("multiply", a, b, "--drop-zeros", "-o", "c.mtx", "--device", device)
        assert report["nnz"] == load("c.mtx").nnz == 3
        np.testing.assert_array_equal(load("c.mtx").toarray(), left @ right)


def test_two_dense_factors(sparsa):
    a, b = random_dense((4, 6)), random_dense((6, 3))
    sparsa("multiply", save("a.mtx", a), save("b.npy", b), "-o", "c.npy")
    assert_close(load("c.npy"), a @ b)
    sparsa("multiply", "a.mtx", "--op-b", "t", "-o", "c.npy")
    assert_close(load("c.npy"), a @ a.T)


@pytest.mark.parametrize(
    ("flags", "second", "expected"),
    [
        ([], float, "f8"),
        ([], complex, "c16"),
        (["--type", "f32"], float, "f4"),
        (["--type", "c64"], float, "c8"),
    ],
)
def test_value_types(sparsa, device, flags, second, expected):
    a, b = random_sparse(9, 9), random_sparse(9, 9, second, seed=2)
    sparsa(
        "multiply", save("a.mtx", a), save("b.mtx", b), "-o", "c.npz", "--device", device, *flags
    )
    assert load("c.npz").dtype == expected
    assert_close(load("c.npz"), a @ b, 10 * np.finfo(expected).eps)


def test_indices_widen_for_a_shape_past_32_bits(sparsa, device):
    b = sp.csr_array(([3.0, 4.0], [5, 2**33], [0, 1, 2]), (2, 2**34))
    a = sp.csr_array([[1.0, 2.0]])
    sparsa("multiply", save("a.mtx", a), save("b.mtx", b), "-o", "c.mtx", "--device", device)
    assert Path("c.mtx").read_text().endswith(f"1 {2**34} 2\n1 6 3\n1 {2**33 + 1} 8\n")


def test_indices_widen_for_a_product_past_32_bits(sparsa):
    """Its 2.5e9 entries get as far as asking for memory, of which this run has too little."""

    def limit_memory():
        resource.setrlimit(resource.RLIMIT_AS, (4 << 30, 4 << 30))

    column = save("u.npz", sp.csr_array(np.ones((50000, 1))))
    flags = ["--op-b", "t", "--device", "cpu", "--threads", 2]
    message = sparsa.refusal("multiply", column, *flags, preexec_fn=limit_memory)
    assert "out of memory on cpu: 20.00 GB asked for" in message


def test_the_report(sparsa, device):
    name = save("a.mtx", sp.csr_array([[1.0, 1.0], [-1.0, 1.0]]))
    report = sparsa.json("multiply", name, "--repeat", 3, "--threads", 1, "--device", device)
    assert [report[key] for key in ("rows", "cols", "nnz", "products")] == [2, 2, 4, 8]
    assert report["seconds"] > 0
    assert report["device"] == {"cpu": "cpu", "gpu": "gpu:0"}[device]
    assert "A^T * A   2 x 2, 4 entries" in sparsa("multiply", name, "--op-a", "t")
    assert list(Path().iterdir()) == [Path(name)]


def test_auto_keeps_a_small_job_on_the_cpu(sparsa):
    assert sparsa.json("multiply", save("a.mtx", random_sparse(50, 50)))["device"] == "cpu"


def test_auto_gives_a_large_job_to_the_best_device(sparsa, devices):
    name = save("a.npz", sp.csr_array(np.ones((300, 300))))
    report = sparsa.json("multiply", name, "--threads", 1, "--repeat", 30)
    assert report["device"] == ("gpu:0" if devices["gpus"] else "cpu")


def test_auto_tells_many_products_from_many_results(sparsa, devices):
    """Both have 4 million products, and the second as many entries too."""
    options = ["--op-b", "t", "--threads", 1, "--repeat", 10]
    wide = sparsa.json("multiply", save("a.npz", sp.csr_array(np.ones((100, 400)))), *options)
    tall = sparsa.json("multiply", save("b.npz", sp.csr_array(np.ones((2000, 1)))), *options)
    assert (wide["device"], wide["nnz"]) == ("cpu", 100**2)
    assert (tall["device"], tall["nnz"]) == ("gpu:0" if devices["gpus"] else "cpu", 2000**2)


def test_a_result_past_the_budget_comes_in_slabs(sparsa, device):
    a = sp.csr_array(random_dense((1500, 2)))
    arguments = ["multiply", save("a.npz", a), "--op-b", "t", "--device", device, "--gpu-memory"]
    report = sparsa.json(*arguments, "8MB", "-o", "c.npz")
    assert_close(load("c.npz"), a @ a.T)
    assert (report.get("slabs", 1) > 3) == (device == "gpu")
    assert "--gpu-memory" in sparsa.refusal(*arguments, "plenty", status=2)
    if device == "gpu":
        assert "factors themselves do not fit" in sparsa.refusal(*arguments, "10kB")


def test_the_output_may_replace_the_input(sparsa):
    a = random_sparse(9, 9)
    sparsa("multiply", save("a.mtx", a), "-o", "a.mtx")
    assert_close(load("a.mtx"), a @ a)


def test_a_mismatch_names_both_shapes(sparsa):
    a, b = save("a.mtx", random_sparse(3, 4)), save("b.mtx", random_sparse(5, 6))
    assert "a.mtx (3 x 4) by b.mtx (5 x 6)" in sparsa.refusal("multiply", a, b)
    assert "--op-b t" in sparsa.refusal("multiply", a)


def test_the_output_is_checked_before_the_input_is_read(sparsa):
    assert "c.csv: the format is unknown" in sparsa.refusal("multiply", "absent", "-o", "c.csv")
    assert "no/c.mtx: cannot write" in sparsa.refusal("multiply", "absent", "-o", "no/c.mtx")
