"""Times the whole of `sparsa multiply` on the CPU and on a GPU, beside what `auto` chooses."""

import argparse
import json
import subprocess
import tempfile
import time
from pathlib import Path


def run(command: list[str | Path], output: Path | None) -> tuple[float, dict[str, object]]:
    """The wall time in milliseconds, and the report."""
    if output:
        command = [*command, "-o", output]
    start = time.perf_counter()
    done = subprocess.check_output([*command, "--json"])
    elapsed = time.perf_counter() - start
    if output:
        output.unlink()
    return 1e3 * elapsed, json.loads(done)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path, help="build/sparsa")
    parser.add_argument("matrices", type=Path, nargs="+")
    parser.add_argument("--output", help="the name of a file for the product, such as C.npz")
    options = parser.parse_args()

    print(f"\nsparsa multiply, from start to exit, writing {options.output or 'nothing'}\n")
    print("| matrix | entries of C | cpu ms | gpu ms | auto ms | auto takes |")
    print("|---|--:|--:|--:|--:|---|")
    with tempfile.TemporaryDirectory() as folder:
        output = Path(folder) / options.output if options.output else None
        for path in options.matrices:
            command = [options.program, "multiply", path, "--device"]
            runs = [run([*command, device], output) for device in ("cpu", "gpu", "auto")]
            times = " | ".join(f"{elapsed:.0f}" for elapsed, _ in runs)
            report = runs[-1][1]
            print(f"| {path.stem} | {report['nnz']} | {times} | {report['device']} |", flush=True)


if __name__ == "__main__":
    main()
