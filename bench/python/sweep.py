#!/usr/bin/env python3
"""Time every operation of the Python package and every command, in search of slow paths.

The inputs are a tiny matrix, and a lattice and a matrix with skewed rows in a usual size and at ten
times that. A ratio is the time of SciPy, or on a GPU of CuPy, over sparsa's. One in brackets has no
peer, and is for a copy of the matrix instead. Growth is the large time over the usual one.
"""

import argparse
import re
import statistics
import sys
import tempfile
import time
import warnings
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import computations
import numpy as np
import operands
import operations
import programs
import scipy.sparse as sp
from operands import Operands
from timing import Work, figure, median_time, print_table

import sparsa

Group = Callable[[Operands], operations.Cases]
GROUPS: list[Group] = [
    operations.construction,
    operations.conversions,
    operations.transfers,
    operations.entrywise,
    operations.more_arithmetic,
    operations.arrays,
    operations.reductions,
    operations.selections,
    operations.more_selections,
    operations.compositions,
    computations.dense_products,
    computations.sparse_products,
    computations.solvers,
    programs.files,
    programs.commands,
]


def on_host(result: Any) -> Any:
    if isinstance(result, sparsa.Matrix):
        return result.to_scipy().tocsr()
    if isinstance(result, tuple):
        return np.array([on_host(x) for x in result])
    result = result.get() if hasattr(result, "get") else result
    return sp.csr_array(result) if sp.issparse(result) else np.asarray(result).squeeze()


def require_close(name: str, ours: Any, theirs: Any, tolerance: float, scale: float) -> None:
    """What gives nothing to compare is checked by the case that reads it back."""
    if ours is None or isinstance(ours, bytes | programs.Finished):
        return
    ours, theirs = on_host(ours), on_host(theirs)
    bound = tolerance * max(abs(theirs).max(), scale)
    if ours.shape != theirs.shape or not abs(ours - theirs).max() <= bound:
        raise AssertionError(f"{name}: sparsa and its peer disagree")


@dataclass
class Times:
    ours: float
    other: float
    has_peer: bool

    @property
    def ratio(self) -> float:
        return self.other / self.ours

    def __str__(self) -> str:
        return figure(self.ratio) if self.has_peer else f"({figure(self.ratio)})"


class Run:
    """The first run of some work, which is the warm-up, unless it is too long to need one."""

    def __init__(self, device: sparsa.Device, work: Work) -> None:
        self.device, self.work = device, work
        device.synchronize()
        start = time.perf_counter()
        self.result = work()
        device.synchronize()
        self.first = 1e3 * (time.perf_counter() - start)

    def time(self) -> float:
        self.result = None
        return self.first if self.first > 150 else median_time(self.device, self.work, 2)


def first_runs(
    o: Operands, group: Group, checked: bool = True
) -> Iterator[tuple[str, Run, list[Run]]]:
    """sparsa's and the peer's, for each case."""
    tolerance = 1e-5 if group is computations.solvers else 1e-11
    scale = abs(o.host.data).max()
    for name, work, *ways in group(o):
        ours, peers = Run(o.device, work), []
        for way in ways:
            try:
                peers.append(Run(o.device, way))
            except (AttributeError, RuntimeError, TypeError, ValueError) as error:
                if not o.is_cupy:
                    raise
                print(f"{name}: CuPy refuses: {error!r}", file=sys.stderr)
        for peer in peers if checked else ():
            require_close(name, ours.result, peer.result, tolerance, scale)
        yield name, ours, peers


def race(o: Operands, group: Group, checked: bool) -> Iterator[tuple[str, Times]]:
    floor = Run(o.device, o.A.copy).time()
    for name, ours, peers in first_runs(o, group, checked):
        yield name, Times(ours.time(), min(map(Run.time, peers), default=floor), bool(peers))


def row(name: str, times: Sequence[Times]) -> list[str]:
    tiny, *others = times
    cells = [name, figure(1e3 * tiny.ours), str(tiny)]
    for usual, large in zip(others[::2], others[1::2], strict=True):
        cells += [str(usual), str(large), figure(large.ours), figure(large.ours / usual.ours)]
    return cells


def summary(title: str, results: dict[str, list[Times]]) -> list[str]:
    raced = {name: times for name, times in results.items() if all(t.has_peer for t in times)}
    cells = [title, str(len(results))]
    for inputs in (slice(1), slice(1, None, 2), slice(2, None, 2)):
        ratios = [(t.ratio, name) for name, times in raced.items() for t in times[inputs]]
        cells.append(figure(statistics.geometric_mean(ratio for ratio, _ in ratios)))
    lowest, name = min(ratios)
    return [*cells, f"{figure(lowest)}, `{name}`"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", type=sparsa.Device, default="auto")
    parser.add_argument("--entries", type=int, default=400_000, help="of a usual input")
    parser.add_argument("--seed", type=int, default=19)
    parser.add_argument("--only", default="", help="a pattern for the names of groups")
    options = parser.parse_args()
    device, rng = options.device, np.random.default_rng(options.seed)
    peer = "CuPy" if device.is_gpu else "SciPy"
    print(f"{device.model}, {sparsa.cpu_threads()} threads, beside {peer}")
    warnings.simplefilter("ignore")

    sizes = options.entries, 10 * options.entries
    matrices = [
        operands.lattice(280, rng),
        *(kind(size, rng) for kind in (operands.lattice, operands.skewed) for size in sizes),
    ]
    heads = ["Operation", "tiny, µs", "ratio"]
    for kind in ("lattice", "skewed"):
        heads += [f"{kind}: usual", "large", "ms", "growth"]
    summaries = []
    with tempfile.TemporaryDirectory() as folder:
        inputs = [Operands(a, device, Path(folder), peer) for a in matrices]
        for group in (group for group in GROUPS if re.search(options.only, group.__name__)):
            results: dict[str, list[Times]] = {}
            for o in inputs:
                for name, times in race(o, group, o.host.nnz <= options.entries):
                    results.setdefault(name, []).append(times)
            title = group.__name__.replace("_", " ").capitalize()
            print_table(title, heads, (row(*each) for each in results.items()))
            summaries.append(summary(title, results))
    heads = ["Group", "cases", "tiny", "usual", "large", "lowest on a large input"]
    print_table("Ratios in geometric mean, of the cases with a peer", heads, summaries)


if __name__ == "__main__":
    main()
