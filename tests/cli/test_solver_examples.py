"""The examples that use the solvers, on files."""

import re

import numpy as np
import pytest
import scipy.sparse as sp
import scipy.sparse.linalg as spla
from matrices import file_of, load, random_sparse, real_matrices, save


def iterations(output):
    return [int(count) for count in re.findall(r"after (\d+)", output)]


@real_matrices("bcsstk16")
def test_multigrid_solves_a_real_matrix(example, row):
    jacobi, multigrid, _ = iterations(example("multigrid", file_of(row), "x.npy"))
    assert multigrid < jacobi
    a = load(file_of(row))
    np.testing.assert_allclose(load("x.npy"), spla.spsolve(a, np.ones(a.shape[0])), atol=1e-7)


def test_multigrid_hardly_minds_the_size_of_a_mesh(sparsa, example):
    for side in (3, 30, 150):
        sparsa("generate", "stencil5", side, "-o", "a.npz")
        assert max(iterations(example("multigrid", "a.npz"))[1:]) <= 20


def test_multigrid_takes_a_matrix_that_has_no_aggregates(example):
    example("multigrid", save("a.npz", sp.diags_array(np.arange(1.0, 301), format="csr")), "x.npy")
    np.testing.assert_allclose(load("x.npy"), 1 / np.arange(1, 301))


@real_matrices("wiki-Vote", "p2p-Gnutella31")
def test_pagerank_matches_the_power_method(example, row):
    output = example("pagerank", file_of(row), "ranks.npy")
    links = load(file_of(row))
    degrees = np.maximum(links.sum(axis=1), 1)
    ranks = np.full(len(degrees), 1 / len(degrees))
    for _ in range(200):
        ranks = 0.85 * (links.T @ (ranks / degrees))
        ranks += (1 - ranks.sum()) / len(ranks)
    np.testing.assert_allclose(load("ranks.npy"), ranks, rtol=1e-6)
    assert re.search(r"page (\d+)", output)[1] == str(ranks.argmax() + 1)


@real_matrices("conf6_0-4x4-30")
def test_ground_state_matches_scipy(example, row):
    a = load(file_of(row))
    h = a + a.conj().T
    output = example("ground_state", save("h.npz", h), "state.npy")
    energy, state = spla.eigsh(h, 1, which="SA")[0][0], load("state.npy")
    assert float(re.search(r"energy (\S+)", output)[1]) == pytest.approx(energy, rel=1e-10)
    assert np.linalg.norm(state) == pytest.approx(1)
    assert np.linalg.norm(h @ state - energy * state) < 1e-8


def test_examples_say_what_is_wrong_with_a_file(example):
    wide, square = save("w.mtx", random_sparse(5, 6)), save("a.mtx", random_sparse(9, 9))
    assert "square" in example("multigrid", wide, status=1)
    assert "square" in example("pagerank", wide, status=1)
    assert "not Hermitian" in example("ground_state", square, status=1)
    assert "absent.mtx" in example("pagerank", "absent.mtx", status=1)
