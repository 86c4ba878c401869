"""The examples that use the toolbox, on files."""

from collections import Counter
from pathlib import Path

import numpy as np
import pytest
import scipy.sparse as sp
from matrices import file_of, load, random_sparse, real_matrices, save


@real_matrices("email-Enron")
def test_the_triangles_of_a_known_graph(example, row):
    assert example("triangles", file_of(row)) == "727044 triangles\n"


@real_matrices("wiki-Vote", "memplus")
def test_triangles_ignore_directions_values_and_loops(example, row):
    a = load(file_of(row))
    a.data[:] = 1
    edges = sp.triu(a + a.T, 1, "csr").sign()
    count = int((edges @ edges).multiply(edges).sum())
    assert example("triangles", file_of(row)) == f"{count} triangles\n"


def test_triangles_need_a_square_matrix(example):
    assert "square" in example("triangles", save("a.mtx", random_sparse(4, 5)), status=1)


def similarities(names, known):
    padded = [f" {name.lower()} " for name in names + known]
    runs = [Counter(text[at : at + 3] for at in range(len(text) - 2)) for text in padded]
    trigrams = sorted(set().union(*runs))
    counts = np.array([[run[trigram] for trigram in trigrams] for run in runs])
    terms = counts * (1 + np.log(len(runs) / np.count_nonzero(counts, axis=0)))
    terms /= np.linalg.norm(terms, axis=1, keepdims=True)
    return terms[: len(names)] @ terms[len(names) :].T


def test_misspelt_names_find_the_most_similar(example):
    rng = np.random.default_rng(1)
    known = ["".join(rng.choice(list("aeilnrsT"), 12)) for _ in range(300)]
    names = [name[:5] + name[6:].upper() for name in known[::7]]
    Path("names.txt").write_text("\r\n".join(names))
    Path("known.txt").write_text("\n".join(known) + "\n\n")
    lines = [
        line.split("\t") for line in example("match_names", "names.txt", "known.txt").splitlines()
    ]

    expected = {
        (name, known[j]): scores[j]
        for name, scores in zip(names, similarities(names, known), strict=True)
        for j in np.argsort(-scores)[:3]
        if scores[j] >= 0.3
    }
    assert {(name, match): float(score) for name, match, score in lines} == pytest.approx(
        expected, 1e-5
    )
    assert set(zip(names, known[::7], strict=True)) <= set(expected)


def test_one_list_is_matched_with_itself(example):
    Path("names.txt").write_text("Øre AS\nØre A/S\nx\n", encoding="utf-8")
    assert "Øre AS\tØre A/S\t0." in example("match_names", "names.txt")
    Path("empty.txt").touch()
    assert example("match_names", "empty.txt") == ""
    assert "cannot read absent.txt" in example("match_names", "absent.txt", status=1)
