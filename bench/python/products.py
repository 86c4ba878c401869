#!/usr/bin/env python3
"""Time A @ A and A @ x from Python, beside sparsa's C++ and whichever of SciPy, CuPy and PyTorch
are installed. Every result is checked before it is timed."""

import argparse
import importlib.util
import json
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import scipy.sparse as sp
from timing import figure, median_time, print_table

import sparsa

Times = dict[str, float]


def time_in_cpp(device: sparsa.Device, files: list[Path], like: float) -> float:
    """With as many repeats as Python took."""
    repeat = min(max(5, round(50 / like)), 5000)
    options = ["--device", str(device), "--repeat", str(repeat), "--json"]
    report = subprocess.check_output([sys.executable, "-m", "sparsa", "multiply", *files, *options])
    return 1e3 * float(json.loads(report)["seconds"])


def vectors(x: Any, device: sparsa.Device) -> dict[str, Any]:
    """The same elements in each library."""
    found = {"sparsa": sparsa.asarray(x, device), "NumPy": x}
    if device.is_gpu and importlib.util.find_spec("cupy"):
        found["CuPy"] = importlib.import_module("cupy").asarray(x)
    if importlib.util.find_spec("torch"):
        found["PyTorch"] = importlib.import_module("torch").from_dlpack(found["sparsa"].copy())
    return found


def check(found: Any, expected: Any) -> None:
    if not np.allclose(sparsa.asarray(found), expected, atol=1e-10 * abs(expected).max()):
        sys.exit("the libraries disagree")


class Race:
    def __init__(self, a: sp.csr_array, device: sparsa.Device, folder: Path) -> None:
        self.device = device
        self.files = [folder / "a.npz", folder / "x.npy"]
        x = np.random.default_rng(1).random(a.shape[1])
        sp.save_npz(self.files[0], a, compressed=False)
        np.save(self.files[1], x)
        self.ax = a @ x
        self.aax = a @ self.ax

        self.vectors = vectors(x, device)
        self.ours = sparsa.from_scipy(a, device)
        self.entrants = {"sparsa": (self.ours, self.vectors["sparsa"]), "SciPy": (a, x)}
        if "CuPy" in self.vectors:
            self.entrants["CuPy"] = self.ours.to_cupy(), self.vectors["CuPy"]
        # On the CPU, PyTorch has sparse products only where it was built with MKL.
        if "PyTorch" in self.vectors and (
            device.is_gpu or sys.modules["torch"].backends.mkl.is_available()
        ):
            self.entrants["PyTorch"] = self.ours.to_torch(), self.vectors["PyTorch"]

    def measure(self, a: Any, b: Any) -> float:
        return median_time(self.device, lambda: a @ b)

    def squares(self) -> Times:
        times = {}
        for name, (a, x) in self.entrants.items():
            start = time.perf_counter()
            c = a @ a
            first = 1e3 * (time.perf_counter() - start)
            check(c @ x, self.aax)
            del c
            is_slow_and_needs_no_warm_up = name == "SciPy" and first > 500
            times[name] = first if is_slow_and_needs_no_warm_up else self.measure(a, a)
            self.release_memory()
        return {"C++": time_in_cpp(self.device, self.files[:1], times["sparsa"]), **times}

    def products_with_vectors(self) -> Times:
        ours = {f"sparsa, x of {name}": (self.ours, x) for name, x in self.vectors.items()}
        del ours["sparsa, x of sparsa"]
        times = {}
        for name, (a, x) in (self.entrants | ours).items():
            check(a @ x, self.ax)
            times[name] = self.measure(a, x)
        return {"C++": time_in_cpp(self.device, self.files, times["sparsa"]), **times}

    def release_memory(self) -> None:
        """Each library keeps a pool, and cuSPARSE's workspace fills much of a GPU."""
        if "CuPy" in self.vectors:
            sys.modules["cupy"].get_default_memory_pool().free_all_blocks()
        if "PyTorch" in self.vectors:
            sys.modules["torch"].cuda.empty_cache()


def rows(results: dict[str, Times]) -> Iterator[list[str]]:
    for name, times in results.items():
        yield [name, *map(figure, times.values())]
    ratios = ([ms / each["sparsa"] for ms in each.values()] for each in results.values())
    means = map(statistics.geometric_mean, zip(*ratios, strict=True))
    yield ["over sparsa's, geometric mean", *map(figure, means)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("matrices", type=Path, nargs="*", help="square and real")
    parser.add_argument("--device", type=sparsa.Device, default="auto")
    options = parser.parse_args()
    print(f"{options.device.model}, {sparsa.cpu_threads()} threads")

    squares, with_vectors = {}, {}
    with tempfile.TemporaryDirectory() as folder:
        small = sp.csr_array(np.eye(10) + np.eye(10, k=1) + np.eye(10, k=-1))
        race = Race(small, options.device, Path(folder))
        for title, times in (("A @ A", race.squares()), ("A @ x", race.products_with_vectors())):
            row = ["10 x 10", *(figure(1e3 * ms) for ms in times.values())]
            print_table(f"A small {title} (µs)", ["Matrix", *times], [row])

        for path in options.matrices:
            name = path.name.split(".")[0]
            race = Race(sparsa.read(path, "cpu").to_scipy(), options.device, Path(folder))
            squares[name], with_vectors[name] = race.squares(), race.products_with_vectors()
    for title, results in (("A @ A (ms)", squares), ("A @ x (ms)", with_vectors)):
        if results:
            print_table(title, ["Matrix", *results[name]], rows(results))


if __name__ == "__main__":
    main()
