"""Times CG and GMRES beside CuPy's on a GPU, or beside SciPy's on the CPU.

Each file gives the pattern of a graph. The matrix is the graph's Laplacian plus 0.01 I, and the
right-hand side is random, since all ones is an eigenvector. Both sides start from zero with the
operands on the device and no preconditioner, and have to reach the same true residual. sparsa's
time is that of `sparsa solve`, which includes `prepare`.
"""

import argparse
import importlib.util
import json
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray

RTOL = 1e-8
# The peer's time is the shorter of these: with sparsa's restart, and with its own.
PEER_OPTIONS: dict[str, list[dict[str, int]]] = {"cg": [{}], "gmres": [{"restart": 30}, {}]}

Vector = NDArray[np.float64]


def shifted_laplacian(pattern: sp.csr_matrix) -> sp.csr_matrix:
    edges = sp.triu(abs(pattern) + abs(pattern.T), 1, "csr").sign()
    edges = edges + edges.T
    return sp.csr_matrix(sp.diags(edges @ np.ones(edges.shape[0]) + 0.01) - edges)


class Race:
    def __init__(self, options: argparse.Namespace, a: sp.csr_matrix, folder: Path) -> None:
        self.options, self.a, self.folder = options, a, folder
        self.b = np.random.default_rng(1).standard_normal(a.shape[0])
        sp.save_npz(folder / "a.npz", a, compressed=False)
        np.save(folder / "b.npy", self.b)

    def check(self, who: str, x: Vector) -> None:
        """The peer's CG goes by its estimate of the residual, which may be a little off."""
        residual = np.linalg.norm(self.b - self.a @ x) / np.linalg.norm(self.b)
        if not residual <= 1.01 * RTOL:
            sys.exit(f"{who} has stopped at a residual of {residual}")

    def sparsa(self, method: str) -> Any:
        flags = f"--method {method} --preconditioner none --rtol {RTOL} --json"
        flags += f" --device {self.options.device} --repeat {self.options.repeats}"
        a, b, x = (self.folder / name for name in ("a.npz", "b.npy", "x.npy"))
        command = [self.options.program, "solve", a, b, "-o", x, *flags.split()]
        report = json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)
        self.check("sparsa", np.load(x))
        return report

    def peer(self, method: str, more: dict[str, int]) -> float:
        on_gpu = self.options.device == "gpu"
        package = "cupyx.scipy.sparse" if on_gpu else "scipy.sparse"
        arrays = importlib.import_module("cupy" if on_gpu else "numpy")
        solve = getattr(importlib.import_module(package + ".linalg"), method)
        a, b = importlib.import_module(package).csr_matrix(self.a), arrays.asarray(self.b)
        times = []
        for _ in range(1 + self.options.repeats):
            start = time.perf_counter()
            x, _ = solve(a, b, rtol=RTOL, **more)
            float(x[0])  # Waits for the device.
            times.append(time.perf_counter() - start)
        self.check("the peer", x.get() if on_gpu else x)
        return statistics.median(times[1:])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path, help="build/sparsa")
    parser.add_argument("graphs", type=Path, nargs="+", help=".npz files")
    parser.add_argument("--device", choices=["gpu", "cpu"], default="gpu")
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    peer = "CuPy" if options.device == "gpu" else "SciPy"
    if importlib.util.find_spec(peer.lower()) is None:
        print(f"skipped: the comparison with {peer} needs it in {sys.executable}", file=sys.stderr)
        return
    version = importlib.import_module(peer.lower()).__version__

    print(f"\nSolvers on the {options.device.upper()}, to {RTOL}, beside {peer} {version}\n")
    print(f"| graph | rows | entries | method | iterations | sparsa ms | {peer} ms | ratio |")
    print("|---|--:|--:|---|--:|--:|--:|--:|")
    ratios: dict[str, list[float]] = {method: [] for method in PEER_OPTIONS}
    with tempfile.TemporaryDirectory() as folder:
        for path in options.graphs:
            race = Race(options, shifted_laplacian(sp.load_npz(path)), Path(folder))
            for method, series in ratios.items():
                ours = race.sparsa(method)
                theirs = min(race.peer(method, more) for more in PEER_OPTIONS[method])
                series.append(theirs / ours["seconds"])
                print(
                    f"| {path.stem} | {ours['rows']:,} | {ours['nnz']:,} | {method} "
                    f"| {ours['iterations']} | {1e3 * ours['seconds']:.1f} | {1e3 * theirs:.1f} "
                    f"| {series[-1]:.2f} |",
                    flush=True,
                )
    for method, series in ratios.items():
        print(f"| geometric mean | | | {method} | | | | {statistics.geometric_mean(series):.2f} |")


if __name__ == "__main__":
    main()
