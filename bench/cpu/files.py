"""Times `sparsa convert` to and from Matrix Market beside SciPy, on the same threads.

SciPy is timed inside this process. sparsa's times include starting the program.
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
import warnings
from collections.abc import Callable
from pathlib import Path

import numpy as np
import scipy.io
import scipy.sparse as sp

ORDERS = ["rows", "columns", "random", "symmetric"]


def best_time(work: Callable[[], object], output: Path, repeats: int) -> float:
    times = []
    for _ in range(repeats):
        output.unlink(missing_ok=True)
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def write_in_order(a: sp.csr_matrix, order: str, path: Path) -> None:
    """A symmetric file lists the lower triangle by columns, as the SuiteSparse collection does."""
    if order == "symmetric":
        side = min(a.shape)
        scipy.io.mmwrite(path, sp.tril(a[:side, :side]).tocsc(), symmetry="symmetric")
        return
    triplets = (a.tocsc() if order == "columns" else a).tocoo()
    if order == "random":
        k = np.random.default_rng(1).permutation(a.nnz)
        triplets = sp.coo_matrix((triplets.data[k], (triplets.row[k], triplets.col[k])), a.shape)
    scipy.io.mmwrite(path, triplets, symmetry="general")


def peak_bytes(command: list[str | Path]) -> int:
    """Through GNU time, since a child of this large process would start with its peak."""
    done = subprocess.run(["time", "-f", "%M", *command], capture_output=True, check=True)
    return 1024 * int(done.stderr.split()[-1])


class Races:
    def __init__(self, program: Path, folder: Path, repeats: int) -> None:
        self.program, self.repeats = program, repeats
        self.text, self.ours, self.theirs = (folder / n for n in ("a.mtx", "ours.npz", "peer.npz"))

    def convert(self, source: Path, target: Path) -> float:
        command: list[str | Path] = [self.program, "convert", source, target]
        return best_time(
            lambda: subprocess.run(command, stdout=subprocess.DEVNULL, check=True),
            target,
            self.repeats,
        )

    def read(self, a: sp.csr_matrix, order: str) -> tuple[float, float]:
        write_in_order(a, order, self.text)
        ours = self.convert(self.text, self.ours)
        theirs = best_time(
            lambda: sp.save_npz(self.theirs, scipy.io.mmread(self.text).tocsr(), compressed=False),
            self.theirs,
            self.repeats,
        )
        if (sp.load_npz(self.ours) != sp.load_npz(self.theirs)).nnz:
            sys.exit("sparsa and SciPy disagree")
        return ours, theirs

    def memory_of_last_read(self) -> float:
        """The peak over the size of the finished matrix, beyond what the idle program takes."""
        peak = peak_bytes([self.program, "convert", self.text, self.ours])
        return (peak - peak_bytes([self.program, "--version"])) / self.ours.stat().st_size

    def write(self, a: sp.csr_matrix) -> tuple[float, float]:
        sp.save_npz(self.theirs, a, compressed=False)
        return self.convert(self.theirs, self.text), best_time(
            lambda: scipy.io.mmwrite(self.text, sp.load_npz(self.theirs), symmetry="general"),
            self.text,
            self.repeats,
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path, help="build/sparsa")
    parser.add_argument("matrices", type=Path, nargs="+", help=".npz files")
    parser.add_argument("--only", choices=[*ORDERS, "write"], action="append")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--memory", action="store_true", help="needs GNU time")
    options = parser.parse_args()
    warnings.simplefilter("ignore", DeprecationWarning)  # About the type that mmread returns.
    os.environ["OMP_NUM_THREADS"] = str(os.cpu_count())  # SciPy always takes them all.

    print(f"\nMatrix Market files, {os.cpu_count()} threads, SciPy {scipy.__version__}\n")
    print("| matrix | order | text MB | sparsa ms | SciPy ms | ratio | memory |")
    print("|---|---|--:|--:|--:|--:|--:|")
    ratios: dict[str, list[float]] = {kind: [] for kind in options.only or [*ORDERS, "write"]}
    with tempfile.TemporaryDirectory() as folder:
        races = Races(options.program, Path(folder), options.repeats)
        for path in options.matrices:
            a = sp.load_npz(path)
            for kind, series in ratios.items():
                ours, theirs = races.write(a) if kind == "write" else races.read(a, kind)
                series.append(theirs / ours)
                with_memory = options.memory and kind != "write"
                memory = f"{races.memory_of_last_read():.1f}" if with_memory else ""
                print(
                    f"| {path.stem} | {kind} | {races.text.stat().st_size / 1e6:.0f} "
                    f"| {1e3 * ours:.0f} | {1e3 * theirs:.0f} | {series[-1]:.2f} | {memory} |",
                    flush=True,
                )
    for kind, series in ratios.items():
        print(f"| geometric mean | {kind} | | | | {statistics.geometric_mean(series):.2f} | |")


if __name__ == "__main__":
    main()
