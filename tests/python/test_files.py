"""Files, against SciPy's and NumPy's readers and writers."""

import os

import numpy as np
import pytest
import scipy.io
import scipy.sparse as sp
from inputs import assert_same, elements, pair

import sparsa


@pytest.mark.parametrize("dtype", ["float64", "complex128"])
@pytest.mark.parametrize(
    ("name", "load", "save"),
    [("a.mtx", scipy.io.mmread, scipy.io.mmwrite), ("a.npz", sp.load_npz, sp.save_npz)],
)
def test_sparse_files(device, tmp_path, dtype, name, load, save):
    A, a = pair((7, 5), device, dtype)
    sparsa.write(tmp_path / name, A.H)
    assert_same(load(tmp_path / name).toarray(), a.T.conj())
    save(tmp_path / name, sp.csr_array(a))
    B = sparsa.read(tmp_path / name, device)
    assert B.device == device
    assert_same(B, a)
    assert_same(sparsa.read(tmp_path / name, device, "complex64"), a.astype("complex64"))


@pytest.mark.parametrize("shape", [(5,), (4, 3)])
def test_dense_files(device, tmp_path, shape):
    x = elements(shape)
    sparsa.write(tmp_path / "x.npy", sparsa.asarray(x, device))
    assert_same(np.load(tmp_path / "x.npy"), x)
    assert_same(sparsa.read(tmp_path / "x.npy"), x)


def test_a_name_that_is_not_utf8(tmp_path):
    path = os.fsencode(tmp_path) + b"/\xff.mtx.gz"
    with pytest.raises(FileNotFoundError, match="mtx.gz: cannot"):
        sparsa.read(path)
    sparsa.write(os.fsdecode(path), sp.eye_array(2))
    assert_same(sparsa.read(path), np.eye(2))


def test_refusals(tmp_path):
    path = tmp_path / "a.mtx"
    path.write_text("%%MatrixMarket matrix coordinate real general\n2 2 1\n3 1 1\n")
    with pytest.raises(ValueError, match=r"a\.mtx: line 3"):
        sparsa.read(path)
    with pytest.raises(ValueError, match="a.txt"):
        sparsa.write(tmp_path / "a.txt", sparsa.eye(2))
    with pytest.raises(FileNotFoundError, match="absent"):
        sparsa.write(tmp_path / "absent" / "a.mtx", sparsa.eye(2))
    with pytest.raises(ValueError, match="null"):
        sparsa.read(f"{path}\0.gz")
