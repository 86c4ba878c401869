#!/usr/bin/env python3
"""Write the sparse x sparse benchmarks' further inputs, most of them derived from the suite.

OUT/kinds holds products unlike those of the suite, and OUT/multigrid each level of the
smoothed-aggregation hierarchies of grid27 and tet3. NAME.npz is the left factor. NAME.b.npz, where
there is one, is the right factor, which in a hierarchy is the level's prolongator. OUT/names.npz is
shaped like the trigrams of a list of names, for similarity search.
"""

import argparse
import multiprocessing
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray

Indices = NDArray[np.intp]
Factors = list[sp.csr_matrix]

HIERARCHIES = ("tet3", "grid27")
COARSEST_ROWS = 500


@dataclass
class Source:
    """Where a matrix's pattern comes from: the suite, or chance."""

    suite: Path
    rng: np.random.Generator

    def load(self, name: str) -> sp.csr_matrix:
        return sp.load_npz(self.suite / f"{name}.npz")

    def scattered(self, rows: int, cols: int, per_row: int) -> sp.csr_matrix:
        indices = self.rng.integers(0, cols, rows * per_row)
        offsets = np.arange(rows + 1) * per_row
        return sp.csr_matrix((np.ones(len(indices)), indices, offsets), (rows, cols))

    def words(self, rows: int, vocabulary: int, per_row: int) -> sp.csr_matrix:
        """Columns drawn by the Zipf-Mandelbrot law."""
        odds = self.rng.permutation(1 / (np.arange(vocabulary) + 30))
        indices = self.rng.choice(vocabulary, rows * per_row, p=odds / odds.sum())
        offsets = np.arange(rows + 1) * per_row
        return sp.csr_matrix((np.ones(len(indices)), indices, offsets), (rows, vocabulary))

    def permutation(self, size: int) -> sp.csr_matrix:
        return selection(self.rng.permutation(size))

    def shuffled(self, name: str) -> sp.csr_matrix:
        a = self.load(name)
        order = self.rng.permutation(a.shape[0])
        return a[order][:, order]

    def with_uneven_unknowns(self, name: str, most: int) -> sp.csr_matrix:
        a = self.load(name)
        nodes = np.repeat(np.arange(a.shape[0]), self.rng.integers(1, most + 1, a.shape[0]))
        return a[nodes][:, nodes]

    def with_full_rows(self, name: str, count: int) -> sp.csr_matrix:
        a = self.load(name)
        size = a.shape[0]
        rows = np.repeat(self.rng.choice(size, count, replace=False), size)
        cols = np.tile(np.arange(size), count)
        return a + sp.csr_matrix((np.ones(len(rows)), (rows, cols)), a.shape)


def selection(columns: Indices) -> sp.csr_matrix:
    """Row i has a one in column `columns[i]`."""
    return sp.csr_matrix((np.ones(len(columns)), columns, np.arange(len(columns) + 1)))


KINDS: dict[str, Callable[[Source], Factors]] = {
    "shuffled_tet1": lambda s: [s.shuffled("tet1")],
    "shuffled_beam3": lambda s: [s.shuffled("beam3")],
    "shuffled_grid7": lambda s: [s.shuffled("grid7")],
    "uneven_unknowns": lambda s: [s.with_uneven_unknowns("tet1", 3)],
    "full_rows": lambda s: [s.with_full_rows("tet1", 4)],
    "full_columns": lambda s: [s.with_full_rows("tet1", 4).T],
    "nearly_dense": lambda s: [s.scattered(5000, 5000, 150)],
    "mesh_by_random": lambda s: [a := s.load("tet1"), s.scattered(a.shape[0], a.shape[0], 40)],
    "tall": lambda s: [s.scattered(2_000_000, 200, 4), s.scattered(200, 100, 10)],
    "wide": lambda s: [s.scattered(200, 1_000_000, 40_000), s.scattered(1_000_000, 300, 8)],
    "many_columns": lambda s: [
        s.scattered(100_000, 200_000, 20),
        s.scattered(200_000, 40_000_000, 30),
    ],
    "permuted_long_rows": lambda s: [
        s.scattered(2000, 4_000_000, 10_000),
        s.permutation(4_000_000),
    ],
}


def largest_neighbour(graph: sp.csr_matrix, value: Indices) -> Indices:
    """The largest value at or beside each node of a graph that has its diagonal."""
    largest: Indices = np.maximum.reduceat(value[graph.indices], graph.indptr[:-1])
    return largest


def aggregate(graph: sp.csr_matrix, rng: np.random.Generator) -> Indices:
    """Each node's aggregate, around roots that are more than two steps apart (Luby's method)."""
    size = graph.shape[0]
    root = size + 1
    state = rng.permutation(size) + 1  # The priority of an undecided node; 0 beside a root.
    while (undecided := np.flatnonzero((state > 0) & (state < root))).size > 0:
        rival = largest_neighbour(graph[undecided], largest_neighbour(graph, state))
        state[undecided[rival == state[undecided]]] = root
        state[undecided[rival == root]] = 0
    member: Indices = np.cumsum(state == root) * (state == root)
    for _ in range(2):
        member = np.where(member > 0, member, largest_neighbour(graph, member))
    return member - 1


def prolongator(a: sp.csr_matrix, rng: np.random.Generator) -> sp.csr_matrix:
    """One constant for each aggregate and each unknown of a node, smoothed by a Jacobi step."""
    # The unknowns of a node are neighbouring rows with one pattern.
    fingerprint = np.add.reduceat(rng.integers(0, 2**40, a.shape[1])[a.indices], a.indptr[:-1])
    opens_node = np.r_[True, fingerprint[1:] != fingerprint[:-1]]
    first_rows = np.flatnonzero(opens_node)
    node = np.cumsum(opens_node) - 1
    unknown = np.arange(a.shape[0]) - first_rows[node]
    graph = a if opens_node.all() else a[first_rows][:, first_rows]
    label = aggregate(graph, rng)[node] * (unknown.max() + 1) + unknown
    tentative = selection(np.unique(label, return_inverse=True)[1])
    return tentative - sp.diags(2 / 3 / (abs(a) @ np.ones(a.shape[0]))) @ (a @ tentative)


def save(stem: Path, factors: Factors, rng: np.random.Generator) -> None:
    """Values are random, as in the suite."""
    for suffix, factor in zip((".npz", ".b.npz"), factors, strict=False):
        a = sp.csr_matrix(factor)
        a.sum_duplicates()
        a = sp.csr_matrix((rng.uniform(0.5, 1.5, a.nnz), a.indices, a.indptr), a.shape)
        sp.save_npz(stem.with_suffix(suffix), a, compressed=False)


def write_hierarchy(name: str, source: Source, out: Path) -> None:
    a = source.load(name)
    level = 0
    while a.shape[0] > COARSEST_ROWS:
        p = prolongator(a, source.rng)
        if p.shape[1] == a.shape[0]:
            break
        save(out / "multigrid" / f"{name}-{level}", [a, p], source.rng)
        restriction, ap = p.T.tocsr(), a @ p
        a = restriction @ ap
        a.sort_indices()
        if level == 0:
            save(out / "kinds" / f"restrict_{name}", [restriction, ap], source.rng)
            save(out / "kinds" / f"coarse_{name}", [a], source.rng)
        level += 1


def write(name: str, suite: Path, out: Path, seed: int) -> None:
    source = Source(suite, np.random.default_rng([seed, *name.encode()]))
    if name in HIERARCHIES:
        write_hierarchy(name, source, out)
    elif name == "names":
        save(out / name, [source.words(50_000, 20_000, 16)], source.rng)
    else:
        save(out / "kinds" / name, KINDS[name](source), source.rng)


def main() -> None:
    names = [*HIERARCHIES, *KINDS, "names"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suite", type=Path, help="the folder that suite.py wrote")
    parser.add_argument("out", type=Path)
    parser.add_argument("--only", nargs="+", choices=names, default=names)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    for folder in ("kinds", "multigrid"):
        (options.out / folder).mkdir(parents=True, exist_ok=True)
    with multiprocessing.Pool() as pool:
        jobs = [(name, options.suite, options.out, options.seed) for name in options.only]
        pool.starmap(write, jobs, chunksize=1)


if __name__ == "__main__":
    main()
