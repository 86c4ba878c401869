"""The code in the manual. Whole programs are run, and fragments are compiled."""

import os
import re
import shlex
import subprocess
from pathlib import Path

import numpy as np
import pytest
import scipy.io
import scipy.sparse as sp

ROOT = Path(__file__).resolve().parents[2]
COMPILE = [*shlex.split(os.environ["SPARSA_COMPILE"]), "-std=c++20", f"-I{ROOT}/include"]


def blocks(page):
    text = page.read_text()
    for block in re.finditer(r"```cpp\n(.*?)```", text, re.DOTALL):
        line = text.count("\n", 0, block.start(1)) + 1
        yield f'#line {line} "{page.name}"\n{block[1]}'


def test_fragments_compile():
    # Kernels and MPI need other compilers; examples/ has the same code, and runs it.
    pages = [page for page in sorted(ROOT.glob("docs/*.md")) if page.name != "mpi.md"]
    fragments = [code for page in pages for code in blocks(page) if "__global__" not in code]
    assert fragments
    source = "".join(f"void fragment{k}() {{\n{code}}}\n" for k, code in enumerate(fragments))
    command = [*COMPILE, "-fsyntax-only", "-include", ROOT / "tests/docs/assumed.hpp", "-xc++", "-"]
    subprocess.run(command, input=source, text=True, check=True)


def test_the_program_of_the_readme(tmp_path):
    (source,) = blocks(ROOT / "README.md")
    library = Path(os.environ["SPARSA_LIBRARY"])
    link = ["-xnone", library, f"-Wl,-rpath,{library.parent}", "-o", tmp_path / "program"]
    subprocess.run([*COMPILE, "-xc++", "-", *link], input=source, text=True, check=True)

    a = sp.random(40, 40, 0.1, random_state=1)
    scipy.io.mmwrite(tmp_path / "A.mtx", a)
    subprocess.run([tmp_path / "program"], cwd=tmp_path, check=True)
    square = (a @ a).toarray()
    assert scipy.io.mmread(tmp_path / "C.mtx.gz").toarray() == pytest.approx(square)
    assert np.load(tmp_path / "y.npy").ravel() == pytest.approx(2 * square.sum(axis=0))
