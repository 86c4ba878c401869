"""The C++ in the manual. Whole programs are run, and fragments are compiled."""

import os
import shlex
import subprocess
from pathlib import Path

import numpy as np
import pytest
import scipy.io
import scipy.sparse as sp
from manual import ROOT, blocks

COMPILE = [*shlex.split(os.environ["SPARSA_COMPILE"]), "-std=c++20", f"-I{ROOT}/include"]


def code_of(is_wanted):
    return [f'#line {b.line} "{b.page}"\n{b.code}' for b in blocks("cpp") if is_wanted(b)]


def test_fragments_compile():
    # Kernels and MPI need other compilers; examples/ has the same code, and runs it.
    fragments = code_of(
        lambda b: b.page not in ("README.md", "mpi.md") and "__global__" not in b.code
    )
    assert fragments
    source = "".join(f"void fragment{k}() {{\n{code}}}\n" for k, code in enumerate(fragments))
    command = [*COMPILE, "-fsyntax-only", "-include", ROOT / "tests/docs/assumed.hpp", "-xc++", "-"]
    subprocess.run(command, input=source, text=True, check=True)


def test_the_program_of_the_readme(tmp_path):
    (source,) = code_of(lambda block: block.page == "README.md")
    library = Path(os.environ["SPARSA_LIBRARY"])
    link = ["-xnone", library, f"-Wl,-rpath,{library.parent}", "-o", tmp_path / "program"]
    subprocess.run([*COMPILE, "-xc++", "-", *link], input=source, text=True, check=True)

    a = sp.random(40, 40, 0.1, random_state=1)
    scipy.io.mmwrite(tmp_path / "A.mtx", a)
    subprocess.run([tmp_path / "program"], cwd=tmp_path, check=True)
    square = (a @ a).toarray()
    assert scipy.io.mmread(tmp_path / "C.mtx.gz").toarray() == pytest.approx(square)
    assert np.load(tmp_path / "y.npy").ravel() == pytest.approx(2 * square.sum(axis=0))
