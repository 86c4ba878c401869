"""Writes the small valid files that the fuzzers start from, into a folder for each."""

import io
import itertools
import sys
import zipfile
from pathlib import Path

import numpy as np
import scipy.sparse

VALUES = {
    "pattern": ["", "", ""],
    "integer": ["7", "-12", "9007199254740993"],
    "real": ["1.5", "-2.2250738585072014e-308", "+.25D+2"],
    "complex": ["1 0", "-0.333333333333333315 3.4e38", "inf nan"],
}
SYMMETRIES = ["general", "symmetric", "skew-symmetric", "hermitian"]


def matrix_market():
    for (field, values), symmetry in itertools.product(VALUES.items(), SYMMETRIES):
        kind = f"{field} {symmetry}"
        entries = [f"{i + 2} {i % 7 + 1} {values[i % 3]}".strip() for i in range(20)]
        yield [f"%%MatrixMarket matrix coordinate {kind}", "% text", "30 30 20", *entries]
        count = {"general": 4, "skew-symmetric": 1}.get(symmetry, 3)
        yield [f"%%MatrixMarket matrix array {kind}", "2 2", *(values * 2)[:count]]
    yield ["%%MatrixMarket vector coordinate real general\r", "9000000000 1\r", "8999999999 2"]


def numpy():
    dense = np.array([[1, 0, 2, 0], [0, 3, 0, 4]])
    for dtype in ["?", "i1", ">u2", "i4", "u8", "f2", ">f4", "f8", "g", "c8", ">c16"]:
        for array in (np.asfortranarray(dense), dense[0]):
            file = io.BytesIO()
            np.save(file, array.astype(dtype))
            yield file.getvalue()
    a = scipy.sparse.csr_array(dense.astype("f4"))
    row = scipy.sparse.coo_array(dense[0])
    for matrix in (a, a.tocsc() * 1j, a.tocoo(), a.tobsr((2, 2)), a.todia(), row, row.tocsr()):
        file = io.BytesIO()
        scipy.sparse.save_npz(file, matrix)
        with zipfile.ZipFile(file) as archive:
            members = {Path(name).stem: archive.read(name) for name in archive.namelist()}
        yield b"".join(f"@#{name}=".encode() + data for name, data in members.items())


def write(folder, seeds):
    folder.mkdir(parents=True, exist_ok=True)
    for number, seed in enumerate(seeds):
        (folder / f"seed-{number}").write_bytes(seed)


if __name__ == "__main__":
    texts = ("\n".join(lines) + "\n" * ends for lines in matrix_market() for ends in range(4))
    write(Path(sys.argv[1], "matrix_market"), (text.encode() for text in texts))
    write(Path(sys.argv[1], "numpy"), numpy())
