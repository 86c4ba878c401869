"""Matrices for the tests, and SciPy's side of each file format."""

import csv
import lzma
import os
from pathlib import Path

import numpy as np
import pytest
import scipy.io
import scipy.sparse as sp

DATA = Path(os.environ.get("SPARSA_DATA", Path(__file__).parents[3] / "shared")).absolute()


def rows_of(table, key):
    """A test parameter for each row of a table in the data folder, or one that skips."""
    if not (DATA / table).exists():
        reason = f"{DATA / table} is absent; set SPARSA_DATA"
        return [pytest.param(None, marks=pytest.mark.skip(reason=reason))]
    with open(DATA / table, encoding="utf-8") as file:
        return [pytest.param(row, id=row[key]) for row in csv.DictReader(file, delimiter="\t")]


def random_dense(shape, dtype=float, seed=1):
    rng = np.random.default_rng(seed)
    a = rng.uniform(1, 100, shape)
    return (a + 1j * rng.uniform(-9, 9, shape) if np.dtype(dtype).kind == "c" else a).astype(dtype)


def random_sparse(rows, cols, dtype=float, seed=1):
    keep = np.random.default_rng(seed + 1000).random((rows, cols)) < 0.2
    return sp.csr_array(random_dense((rows, cols), dtype, seed) * keep)


def save(name, a):
    if name.endswith(".npz"):
        sp.save_npz(name, a)
    elif name.endswith(".npy"):
        np.save(name, a)
    else:
        scipy.io.mmwrite(name, a)
    return name


def load(path):
    name = str(path)
    if name.endswith(".npz"):
        return sp.csr_array(sp.load_npz(name))
    if name.endswith(".npy"):
        return np.load(name)
    a = scipy.io.mmread(lzma.open(name) if name.endswith(".xz") else name)  # noqa: SIM115
    return sp.csr_array(a) if sp.issparse(a) else a


def dense(a):
    return a.toarray() if sp.issparse(a) else a


def assert_equal(actual, expected):
    assert actual.shape == expected.shape
    np.testing.assert_array_equal(dense(actual), dense(expected))


def real_matrices(*names):
    rows = rows_of("matrices/INDEX.tsv", "name")
    return pytest.mark.parametrize("row", [row for row in rows if row.id in (None, *names)])


def file_of(row):
    return DATA / "matrices" / f"{row['name']}.mtx.xz"
