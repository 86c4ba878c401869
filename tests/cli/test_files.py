"""Files of other programs in, and files for them out."""

import bz2
import gzip
import io
import lzma
import re
import resource
import signal
import subprocess
import tarfile
import time
import zipfile
from pathlib import Path

import numpy as np
import pytest
import scipy.sparse as sp
from matrices import DATA, assert_equal, load, random_dense, random_sparse, rows_of, save

DTYPES = ["?", "i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8", "f4", "f8", "g", "c8", "c16", "G"]


def as_double(a):
    return a.astype(complex if a.dtype.kind == "c" else float)


@pytest.mark.parametrize("row", rows_of("matrix-market/EXPECTED.tsv", "file"))
def test_matrix_market_files_from_the_wild(sparsa, row):
    source = DATA / "matrix-market" / row["file"]
    Path("out.npz").write_text("old")
    done = sparsa.run("convert", source, "out.npz")
    if row["verdict"] == "refuse" or (row["verdict"] == "either" and done.returncode != 0):
        assert done.returncode == 1
        assert re.fullmatch(rf"sparsa: {re.escape(str(source))}: line \d+: .+\n", done.stderr)
        assert [path.read_text() for path in Path().iterdir()] == ["old"]
        return
    assert done.returncode == 0, done.stderr
    a = load("out.npz").tocoo()
    assert a.shape == (int(row["rows"]), int(row["cols"]))
    weights = (a.row + 1.0) + 2 * (a.col + 1.0)
    with np.errstate(invalid="ignore"):
        found = [a.data.real @ weights, a.data.imag @ weights]
    found.append(np.linalg.norm(a.data))
    expected = [float(row[key]) for key in ("checksum_re", "checksum_im", "frobenius_norm")]
    np.testing.assert_allclose(found, expected, rtol=1e-9)


@pytest.mark.parametrize("dtype", [float, complex])
@pytest.mark.parametrize("name", ["b.mtx", "b.mtx.gz", "b.mtx.bz2", "b.mtx.xz", "b.npz", "b.npy"])
def test_scipy_reads_what_is_written(sparsa, name, dtype):
    for source in (
        save("a.mtx", random_sparse(9, 7, dtype)),
        save("a.npy", np.eye(3, 4, 1, dtype)),
    ):
        sparsa("convert", source, name)
        assert_equal(load(name), load(source))


@pytest.mark.parametrize("name", ["b.mtx", "b.mtx.gz", "b.mtx.bz2", "b.npz"])
def test_large_files_go_both_ways_on_several_threads(sparsa, name):
    a = random_sparse(900, 900)
    sp.save_npz("a.npz", a, compressed=False)
    sparsa("convert", "a.npz", name, "--threads", 3)
    assert_equal(load(name), a)
    sparsa("convert", name, "c.npz", "--threads", 3)
    assert_equal(load("c.npz"), a)


def test_npz_is_written_uncompressed_in_the_type_asked_for(sparsa):
    a = random_sparse(9, 7)
    sparsa("convert", save("a.mtx", a), "b.npz", "--type", "c64")
    assert_equal(load("b.npz"), a.astype("c8"))
    assert load("b.npz").dtype == "c8"
    with zipfile.ZipFile("b.npz") as archive:
        assert {member.compress_type for member in archive.infolist()} == {zipfile.ZIP_STORED}


@pytest.mark.parametrize("compressed", [False, True])
@pytest.mark.parametrize("form", ["csr", "csc", "coo", "bsr", "dia"])
def test_each_npz_format(sparsa, form, compressed):
    for a in (random_sparse(12, 18), random_sparse(18, 6, complex), sp.csr_array((4, 3))):
        stored = a.tobsr((2, 3)) if form == "bsr" else a.asformat(form)
        stored.data = np.asfortranarray(stored.data) if compressed else stored.data
        sp.save_npz("a.npz", stored, compressed)
        sparsa("convert", "a.npz", "b.mtx")
        assert_equal(load("b.mtx"), a)


@pytest.mark.parametrize("dtype", DTYPES)
def test_each_npz_dtype(sparsa, dtype):
    a = random_sparse(8, 8, dtype)
    a = -a if np.dtype(dtype).kind == "i" else a
    sparsa("convert", save("a.npz", a), "b.npz")
    assert_equal(load("b.npz"), as_double(a))


@pytest.mark.parametrize("form", ["csr", "coo"])
def test_a_sparse_vector_is_a_column(sparsa, form):
    sparsa("convert", save("a.npz", sp.coo_array([0, 2.0, 0, 3]).asformat(form)), "b.npz")
    assert_equal(load("b.npz"), np.array([[0], [2], [0], [3]]))


def savez(**changes):
    arrays = {"format": "csr", "shape": [2, 3], "indptr": [0, 3, 4], "indices": [2, 0, 2, 1]}
    np.savez("a.npz", **{**arrays, "data": [1.0, 2, 3, 4], **changes})
    return "a.npz"


def test_unsorted_npz_rows_are_sorted_and_summed(sparsa):
    assert sparsa.json("convert", savez(), "b.npz")["nnz"] == 3
    assert_equal(load("b.npz"), np.array([[2, 0, 4], [0, 4, 0]]))


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"indices": [0, 1, 3, 1]}, "column index 3"),
        ({"indices": [0, 1, 2**32, 1]}, "too large for an index"),
        ({"indices": [0.0, 1, 2, 1]}, "not integers"),
        ({"indices": [0, 1, 2]}, "there are 3 indices"),
        ({"indptr": [0, 5, 4]}, "offsets must rise"),
        ({"indptr": [0, 4]}, "there are 2 offsets"),
        ({"shape": [-2, 3]}, "negative"),
        ({"shape": [2, 3, 4]}, "3 dimensions"),
        ({"format": "lil"}, "'lil'"),
        ({"format": "bsr"}, "'data' has 1 dimensions"),
        ({"format": "bsr", "data": np.ones((4, 1, 2))}, "do not divide"),
        ({"format": "coo"}, "'row' is missing"),
        ({"format": "coo", "row": [0, 0, 2, 1], "col": [0, 1, 2, 1]}, "row index 2"),
        ({"data": np.array([1, 2, 3, None])}, "not a number type"),
    ],
)
def test_malformed_npz(sparsa, changes, cause):
    assert re.match(f"sparsa: a.npz: .*{cause}", sparsa.refusal("info", savez(**changes)))


@pytest.mark.parametrize("dtype", [*DTYPES, "f2", ">f8", ">i2", ">c8"])
def test_each_npy_dtype_and_order(sparsa, dtype):
    a = random_dense((3, 5), dtype)
    for array in (a, np.asfortranarray(a), a[0]):
        sparsa("convert", save("a.npy", array), "b.npy")
        assert_equal(load("b.npy"), as_double(array))


def test_zeros_are_dropped_on_request(sparsa):
    a = sp.coo_array(([0, 2, -2, np.nan, 5e-324], ([0, 0, 0, 1, 1], [0, 1, 1, 0, 1])))
    for source in (save("a.npz", a), save("a.npy", a.toarray())):
        assert sparsa.json("convert", source, "b.mtx")["nnz"] == 4
        assert sparsa.json("convert", source, "b.mtx", "--drop-zeros")["nnz"] == 2
        np.testing.assert_array_equal(load("b.mtx").data, [np.nan, 5e-324])


def test_every_half_precision_number(sparsa):
    halves = np.arange(2**16, dtype="u2").view("f2")
    sparsa("convert", save("a.npy", halves), "b.npy", "--type", "f32")
    assert_equal(load("b.npy"), halves.astype("f4"))


@pytest.mark.parametrize("name", ["a.mtx", "a.npz", "a.npy"])
def test_a_type_that_would_lose_values_is_refused(sparsa, name):
    form = np.array if name == "a.npy" else sp.csr_array
    assert "single precision" in sparsa.refusal("info", save(name, form([[1e39]])), "--type", "f32")
    assert "complex" in sparsa.refusal("info", save(name, form([[1j]])), "--type", "f64")


def pack(name, members):
    """Member k holds the 1 x 1 matrix [k + 1]."""
    with tarfile.open(name, "w:gz") as archive:
        for value, member in enumerate(members, 1):
            text = f"%%MatrixMarket matrix array real general\n1 1\n{value}\n".encode()
            header = tarfile.TarInfo(member)
            header.size = len(text)
            archive.addfile(header, io.BytesIO(text))
    return name


@pytest.mark.parametrize(
    ("members", "chosen"),
    [
        (["west/west.mtx", "west/west_b.mtx"], 1),
        (["west/west_b.mtx", "west/README.txt", "west/west_coord.mtx", "west/west.mtx"], 4),
        (["./lp_afiro/lp_afiro_c.mtx", "./lp_afiro/lp_afiro.mtx"], 2),
        (["._a.mtx", "a_b.mtx", "a.mtx"], 3),
        (["data/k.mtx", "data/k_x.mtx"], 1),
    ],
)
def test_the_matrix_of_an_archive_is_found(sparsa, members, chosen):
    assert sparsa.json("info", pack("a.tar.gz", members))["frobenius_norm"] == chosen


def test_an_archive_without_one_clear_matrix_is_refused(sparsa):
    assert "no .mtx" in sparsa.refusal("info", pack("a.tar.gz", ["README"]))
    assert "no 'west.mtx'" in sparsa.refusal("info", pack("a.tar.gz", ["west/west_b.mtx"]))
    assert "both 'k.mtx' and 'm.mtx'" in sparsa.refusal(
        "info", pack("a.tar.gz", ["k.mtx", "m.mtx"])
    )


def test_an_archive_is_written_as_suitesparse_has_them(sparsa):
    a = random_sparse(9, 7)
    sparsa("convert", save("a.npz", a), "west.tar.gz")
    with tarfile.open("west.tar.gz") as archive:
        Path("b.mtx").write_bytes(archive.extractfile("west/west.mtx").read())
    assert_equal(load("b.mtx"), a)


@pytest.mark.parametrize("module", [gzip, bz2, lzma])
def test_compressed_files_in_several_streams(sparsa, module):
    a = random_sparse(40, 40)
    text = Path(save("a.mtx", a)).read_bytes()
    Path("packed").write_bytes(module.compress(text[:1000]) + module.compress(text[1000:]))
    sparsa("convert", "packed", "b.npz")
    assert_equal(load("b.npz"), a)


@pytest.mark.parametrize(
    "name", ["b.mtx.gz", "b.mtx.bz2", "b.mtx.xz", "b.mtx.zst", "b.npz", "b.npy"]
)
def test_a_file_cut_short_is_refused(sparsa, name):
    sparsa("convert", save("a.npz", random_sparse(200, 200)), name)
    whole = Path(name).read_bytes()
    for length in (20, len(whole) // 2):
        Path(name).write_bytes(whole[:length])
        assert name in sparsa.refusal("info", name)


@pytest.mark.parametrize("name", ["a.mtx.gz", "a.tar.gz"])
def test_a_changed_digit_inside_gzip_fails_the_checksum(sparsa, name):
    sparsa("convert", save("a.npz", random_sparse(200, 200)), name)
    stored = bytearray(gzip.compress(gzip.decompress(Path(name).read_bytes()), compresslevel=0))
    stored[stored.index(b"0.", 1000)] = ord("7")
    Path(name).write_bytes(stored)
    assert "damaged" in sparsa.refusal("info", name)


def test_a_changed_npz_value_fails_the_checksum(sparsa):
    whole = Path(savez()).read_bytes()
    Path("a.npz").write_bytes(whole.replace(np.float64(3).tobytes(), np.float64(5).tobytes()))
    assert "damaged" in sparsa.refusal("info", "a.npz")


def test_standard_input_and_output(sparsa):
    a = random_sparse(9, 7)
    done = sparsa.run("convert", "-", "-", input=Path(save("a.npz", a)).read_bytes(), text=False)
    Path("b.mtx").write_bytes(done.stdout)
    assert_equal(load("b.mtx"), a)

    Path("log").write_text("before\n")
    with open("log", "a") as log:
        assert "9 x 7" in sparsa.run("convert", "a.npz", "/dev/stdout", stdout=log).stderr
    assert Path("log").read_bytes() == b"before\n" + done.stdout


@pytest.mark.parametrize("name", ["b.mtx", "b.mtx.gz", "b.npz"])
def test_a_failed_write_leaves_the_old_file(sparsa, name):
    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (5000, 5000))

    Path(name).write_text("old")
    message = sparsa.refusal("generate", "fem", 5, "-o", name, preexec_fn=limit_file_size)
    assert f"{name}: cannot write: File too large" in message
    assert [path.read_text() for path in Path().iterdir()] == ["old"]


def test_an_interrupted_write_leaves_the_old_file(sparsa):
    Path("b.mtx.bz2").write_text("old")
    with subprocess.Popen(sparsa.command("generate", "fem", 20, "-o", "b.mtx.bz2")) as process:
        while process.poll() is None and not has_begun_to_write():
            time.sleep(0.01)
        process.send_signal(signal.SIGTERM)
    assert process.returncode == -signal.SIGTERM
    assert [path.read_text() for path in Path().iterdir()] == ["old"]


def has_begun_to_write():
    try:
        return any(path.stat().st_size > len("old") for path in Path().iterdir())
    except FileNotFoundError:
        return False
