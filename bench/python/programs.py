"""The cases of the sweep that go through files: reading, writing, and the commands.

SciPy does the same work in this process, so only sparsa's time includes the start of a program.
Where SciPy has no such command, it only reads or writes the matrix, which is a floor.
"""

import gzip
import subprocess
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import scipy.io
import scipy.sparse as sp
import scipy.sparse.linalg as la
from operands import Operands
from operations import Cases

import sparsa

Finished = subprocess.CompletedProcess
PROGRAM = Path(sparsa.__file__).with_name("bin") / "sparsa"


def files(o: Operands) -> Cases:
    def loaded(host: Any) -> Any:
        return o.make("csr", host) if o.is_cupy else sp.csr_array(host)

    def race(name: str, host: Any, save: Callable[..., None], load: Callable[..., Any]) -> Cases:
        (a, A), ours, theirs = o.both(host), o.file(name), o.file("peer" + name)
        yield (
            f"write, {name}",
            lambda: sparsa.write(ours, A),
            lambda: save(theirs, a.get() if o.is_cupy else a),
        )
        yield f"read, {name}", lambda: sparsa.read(ours, o.device), lambda: loaded(load(ours))

    def save_gzip(path: Path, a: Any) -> None:
        with gzip.open(path, "wb", 6) as file:
            scipy.io.mmwrite(file, a)

    yield from race(".npz", o.host, lambda path, a: sp.save_npz(path, a, False), sp.load_npz)
    yield from race(".mtx", o.part(4), scipy.io.mmwrite, scipy.io.mmread)
    yield from race(".mtx.gz", o.part(100), save_gzip, scipy.io.mmread)
    x, path = o.a.data, o.file(".npy")
    yield "write, .npy", lambda: sparsa.write(path, x), lambda: o.xp.save(o.file("peer.npy"), x)
    yield "read, .npy", lambda: sparsa.read(path), lambda: np.load(path)


def commands(o: Operands) -> Cases:
    def run(*arguments: object) -> Callable[[], object]:
        command = [str(word) for word in (PROGRAM, *arguments, "--device", o.device)]
        return lambda: subprocess.run(command, check=True, stdout=subprocess.DEVNULL)

    a, top = o.file("a.npz", o.A), o.file("top.npz", o.part(8))
    definite, out, ones = (
        o.file("definite.npz", o.definite),
        o.file("out.npz"),
        np.ones(o.a.shape[0]),
    )
    load, text = sp.load_npz, o.file("out.mtx")
    yield (
        "multiply",
        run("multiply", top, a, "-o", out),
        lambda: sp.save_npz(out, load(top) @ load(a), False),
    )
    yield "solve", run("solve", definite), lambda: la.cg(load(definite), ones, rtol=1e-8)
    yield (
        "eigs",
        run("eigs", definite, "-k", 3),
        lambda: la.eigsh(load(definite), 3, which="LA", tol=1e-8),
    )
    if o.device.is_gpu:  # The others have no work for it.
        return
    yield "convert", run("convert", top, text), lambda: scipy.io.mmwrite(text, load(top))
    yield "info", run("info", a), lambda: load(a)
    yield "print", run("print", a), lambda: load(a)
    yield "spy", run("spy", a, "-o", o.file("a.png")), lambda: load(a)
    yield "devices", run("devices")
    entries = o.host.nnz
    sizes = {
        "stencil5": (entries / 5) ** (1 / 2),
        "fem": (entries / 243) ** (1 / 3),
        "powerlaw": entries / 8,
    }
    for kind, size in sizes.items():
        yield (
            f"generate {kind}",
            run("generate", kind, round(size), "-o", out),
            lambda: sp.save_npz(out, o.host, False),
        )
