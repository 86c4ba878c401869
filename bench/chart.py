"""Draws the first table of means that bench_dense printed, as bars.

usage: bench_dense suite/*.npz | chart.py OUT.svg
"""

import itertools
import sys
from collections.abc import Iterable

import matplotlib.pyplot as plt


def read_means(lines: Iterable[str]) -> list[list[str]]:
    table = itertools.dropwhile(lambda line: "sparsa / floor" not in line, lines)
    rows = itertools.takewhile(lambda line: line.startswith("|"), itertools.islice(table, 2, None))
    return [[cell.strip() for cell in row.strip().strip("|").split("|")] for row in rows]


def draw(rows: list[list[str]], path: str) -> None:
    plt.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "sparsa", "font.size": 9})
    figure, axes = plt.subplots(figsize=(7.5, 0.27 * len(rows) + 0.9), layout="constrained")
    for name, column, shift, colour in (
        ("sparsa", 2, -0.2, "#1f6fb4"),
        ("cuSPARSE", 3, 0.2, "#aaa"),
    ):
        places = [number + shift for number in range(len(rows))]
        axes.barh(places, [float(row[column]) for row in rows], 0.4, label=name, color=colour)
    for number, row in enumerate(rows):
        axes.text(1.06 * max(float(row[2]), float(row[3])), number, f"{row[1]}x", va="center")
    axes.axvline(1, color="black", linewidth=0.8)
    axes.set_xscale("log")
    ticks = [0.5, 1, 2, 5, 10, 20, 50, 100, 200]
    axes.set_xticks(ticks, [f"{tick:g}" for tick in ticks])
    axes.set_yticks(range(len(rows)), [row[0] for row in rows])
    axes.set(ylim=(len(rows) - 0.4, -0.6), xlabel="Time over the memory floor (less is better)")
    axes.legend(loc="upper right")
    figure.savefig(path, metadata={"Date": None, "Creator": None})


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    # Few matrices of the suite are small enough to be made dense.
    draw([row for row in read_means(sys.stdin) if not row[0].endswith("_dense")], sys.argv[1])
