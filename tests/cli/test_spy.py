import struct
import zlib
from pathlib import Path

import numpy as np
import scipy.sparse as sp
from matrices import random_sparse, save


def brightness(path):
    """Of each pixel inside the frame of a PNG file with a palette and no row filters."""
    data = Path(path).read_bytes()
    assert data.startswith(b"\x89PNG\r\n\x1a\n")
    chunks, at = {}, 8
    while at < len(data):
        size, kind = struct.unpack_from(">I4s", data, at)
        chunks[kind] = chunks.get(kind, b"") + data[at + 8 : at + 8 + size]
        at += size + 12
    width, height = struct.unpack_from(">II", chunks[b"IHDR"])
    rows = np.frombuffer(zlib.decompress(chunks[b"IDAT"]), np.uint8).reshape(height, width + 1)
    assert not rows[:, 0].any()
    palette = np.frombuffer(chunks[b"PLTE"], np.uint8).reshape(-1, 3)
    return palette.mean(axis=1)[rows[1:-1, 2:-1]]


def test_a_small_matrix_is_drawn_entry_by_entry(sparsa):
    name = save("a.mtx", sp.csr_array([[1.0, 0, 2], [0, 3, 0]]))
    drawing = "┌──────┐\n│██  ██│\n│  ██  │\n└──────┘\n"
    assert sparsa("spy", name) == "matrix  2 x 3, 3 entries\n" + drawing
    assert sparsa.json("spy", name) == {"rows": 2, "cols": 3, "nnz": 3, "picture": drawing}


def test_each_entry_has_its_own_pixels_where_they_suffice(sparsa):
    a = random_sparse(30, 50)
    sparsa("spy", save("a.npz", a), "-o", "a.png", "--size", 100)
    np.testing.assert_array_equal(
        brightness("a.png") < 255, np.kron(a.toarray(), np.ones((2, 2))) > 0
    )


def test_fuller_places_are_darker_and_a_lone_entry_shows(sparsa):
    a = sp.lil_array((1000, 1000))
    a[:10, :10] = 1
    a[500, :10] = 1
    a[999, 990] = 1
    sparsa("spy", save("a.npz", a.tocsr()), "-o", "a.png", "--size", 100)
    pixels = brightness("a.png")
    assert pixels[0, 0] < pixels[50, 0] < pixels[99, 99] < 220
    assert (pixels < 255).sum() == 3


def test_any_shape_has_a_picture(sparsa):
    wide = sp.csr_array(([1.0], [2**40 - 1], [0, 0, 1]), (2, 2**40))
    sparsa("spy", save("wide.mtx", wide), "-o", "a.png")
    pixels = brightness("a.png")
    assert pixels.shape == (100, 800)
    assert (pixels[50:, -1] < 255).sum() == (pixels < 255).sum() == 50
    for shape in [(0, 0), (3, 0), (4, 4)]:
        name = save("empty.npz", sp.csr_array(shape))
        sparsa("spy", name, "-o", "a.png")
        assert (brightness("a.png") == 255).all()
        assert set(sparsa.json("spy", name)["picture"]) <= set("┌─┐│ └┘\n")


def test_a_picture_can_go_to_stdout(sparsa):
    name = save("a.mtx", random_sparse(9, 9))
    sparsa("spy", name, "-o", "a.png")
    assert sparsa.run("spy", name, "-o", "-", text=False).stdout == Path("a.png").read_bytes()


def test_the_output_is_checked_before_the_input_is_read(sparsa):
    assert "has to end in .png" in sparsa.refusal("spy", "absent", "-o", "a.mtx")
    assert "no/a.png: cannot write" in sparsa.refusal("spy", "absent", "-o", "no/a.png")
