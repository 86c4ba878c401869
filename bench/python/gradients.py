#!/usr/bin/env python3
"""Time sparsa.torch.matmul beside torch.sparse.mm in float32: the forward pass, and both passes
with a gradient for the dense operand alone or for the matrix's values too.

PyTorch gets a CSR tensor with 32-bit or 64-bit indices, whichever is faster.
"""

import argparse
import statistics
import sys
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import torch
from timing import figure, median_time, print_table

import sparsa
import sparsa.torch

PASSES = {"forward": 0, "with x's gradient": 1, "with both gradients": 2}


def run(
    forward: Callable[[], torch.Tensor], leaves: list[torch.Tensor], seed: torch.Tensor
) -> list[torch.Tensor]:
    y = forward()
    return [y, *(torch.autograd.grad(y, leaves, seed) if leaves else ())]


def check(ours: list[torch.Tensor], theirs: list[torch.Tensor]) -> None:
    for found, expected in zip(ours, theirs, strict=True):
        expected = expected.values() if expected.is_sparse_csr else expected
        if not (found - expected).norm() <= 1e-4 * expected.norm():
            sys.exit("sparsa and PyTorch disagree")


def race(a: sparsa.Matrix, width: int, gradients: int) -> tuple[float, float]:
    peers = [a.astype("float32", index).to_torch() for index in ("int32", "int64")]
    values = peers[0].values().clone().requires_grad_() if gradients == 2 else None
    x = torch.rand(a.shape[1], width, device=peers[0].device, requires_grad=gradients > 0)
    seed = torch.rand(a.shape[0], width, device=x.device)

    ours = partial(run, partial(sparsa.torch.matmul, a, x, values), [x, values][:gradients], seed)
    peer_times = []
    for peer in peers:
        peer.requires_grad_(gradients == 2)
        theirs = partial(run, partial(torch.sparse.mm, peer, x), [x, peer][:gradients], seed)
        check(ours(), theirs())
        peer_times.append(median_time(a.device, theirs, 15))
    return median_time(a.device, ours, 15), min(peer_times)


def rows(matrices: dict[str, sparsa.Matrix], width: int) -> Iterator[list[str]]:
    ratios = []
    for name, a in matrices.items():
        times = [race(a, width, gradients) for gradients in PASSES.values()]
        ratios.append([theirs / ours for ours, theirs in times])
        yield [name, *(figure(x) for ours, theirs in times for x in (ours, theirs / ours))]
    means = map(statistics.geometric_mean, zip(*ratios, strict=True))
    yield ["geometric mean", *(cell for mean in means for cell in ("", figure(mean)))]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("matrices", type=Path, nargs="+")
    parser.add_argument("--device", type=sparsa.Device, default="auto")
    parser.add_argument("--widths", type=int, nargs="+", default=[16, 64, 256])
    options = parser.parse_args()
    print(f"{options.device.model}, PyTorch {torch.__version__}")

    matrices = {
        path.name.split(".")[0]: sparsa.read(path, options.device, "float32")
        for path in options.matrices
    }
    heads = ["Matrix", *(head for name in PASSES for head in (f"{name}, ms", "ratio"))]
    for width in options.widths:
        print_table(f"{width} features", heads, rows(matrices, width))


if __name__ == "__main__":
    main()
