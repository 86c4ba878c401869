"""sparsa's own dense arrays, and DLPack."""

import ctypes
import gc
import pickle
import weakref

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from inputs import arrays, assert_same, elements, pair, sizes

import sparsa

shapes = st.tuples(sizes) | st.tuples(sizes, sizes)


@given(st.data(), shapes)
def test_arithmetic(device, data, shape):
    x, y = data.draw(arrays(shape)), data.draw(arrays(shape))
    X, Y = sparsa.asarray(x, device), sparsa.asarray(y, device)
    assert (X.shape, X.dtype, X.device) == (x.shape, x.dtype, device)
    assert_same(2 * X - Y / 2, 2 * x - y / 2)
    assert_same(y + -X.T.T, y - x)
    assert_same(1j * X, 1j * x)
    assert_same(X.sum(), x.sum())
    assert_same(X.T.astype("complex64"), x.T.astype("complex64"))
    assert_same(pickle.loads(pickle.dumps(X)), x)
    assert sparsa.norm(X) == pytest.approx(np.linalg.norm(x))


def test_arrays_in_give_arrays_out(device):
    A, a = pair((5, 4), device)
    for place in ("cpu", device):
        x = sparsa.asarray(elements((4, 2)), place)
        for y in (A @ x, A.toarray(like=x), A.sum(0, like=x), x.T @ A.T):
            assert (type(y), y.device) == (sparsa.Array, place)
        assert_same(A @ x, a @ elements((4, 2)))
        for dtype in ("float64", "float32", "complex128"):
            y = A @ sparsa.asarray(elements((4,), dtype), place)
            assert (type(y), y.device) == (sparsa.Array, place)
            assert_same(y, a @ elements((4,), dtype))


def test_writing(device):
    x = sparsa.zeros((3, 2), "complex64", device)
    assert_same(x, np.zeros((3, 2), "complex64"))
    x[:] = 2j
    assert_same(x, np.full((3, 2), 2j, "complex64"))
    x.T[...] = elements((2, 3))
    assert_same(x, elements((2, 3)).T.astype("complex64"))
    with pytest.raises(TypeError, match="written whole"):
        x[0] = 1


def test_memory_is_shared_both_ways():
    x = elements((6, 6))[::-2, 1::2]
    X = sparsa.asarray(x)
    for view in (np.from_dlpack(X), np.asarray(X)):
        assert (view.ctypes.data, view.strides) == (x.ctypes.data, x.strides)
    X[:] = 7
    assert (x == 7).all()
    assert not np.shares_memory(np.array(X), x)

    x.flags.writeable = False
    with pytest.raises(ValueError, match="read-only"):
        sparsa.asarray(x)[:] = 0
    assert not np.asarray(sparsa.asarray(x)).flags.writeable


def test_a_product_on_the_cpu_copies_nothing():
    A, a = pair((30, 20), "cpu")
    x, y = elements((40,))[::2], np.empty(60)[::-2]
    A @ x
    cpu = sparsa.Device("cpu")
    cpu.set_memory_limit(0)
    try:
        sparsa.matmul(A, x, out=y)
    finally:
        cpu.set_memory_limit(None)
    assert_same(y, a @ x)


def test_owners_live_as_long_as_their_views():
    x = np.arange(5.0)
    owner = weakref.ref(x)
    view = np.from_dlpack(sparsa.asarray(x).T)
    del x
    gc.collect()
    assert owner() is not None
    assert_same(view, np.arange(5.0))
    del view
    assert owner() is None


def test_a_product_lets_go_of_its_operand(device):
    x = np.ones(4)
    owner = weakref.ref(x)
    y = pair((5, 4), device)[0] @ x
    del x
    assert owner() is None
    assert y.shape == (5,)


class OnlyDlpack:
    def __init__(self, array):
        self.array = array
        self.streams = []

    def __dlpack_device__(self):
        return self.array.__dlpack_device__()

    def __dlpack__(self, stream=None):
        self.streams.append(stream)
        return self.array.__dlpack__(stream=stream)


def test_dlpack_brings_an_array_to_the_cpu_on_request(device):
    x = sparsa.asarray(np.arange(3.0), device)
    assert_same(np.from_dlpack(x, device="cpu"), np.arange(3.0))
    if device.is_gpu:
        with pytest.raises(BufferError, match="only as a copy"):
            np.from_dlpack(x, device="cpu", copy=False)


def test_any_library_that_speaks_dlpack(device):
    A, a = pair((5, 4), device)
    x = OnlyDlpack(sparsa.asarray(elements((4,), "float32"), device))
    y = A @ x
    assert y.device == device
    assert_same(y, a @ elements((4,)))
    assert x.streams in ([[1], [0]] if device.is_gpu else [[None]])


class Versioned(OnlyDlpack):
    major = 1

    def __dlpack__(self, **options):
        capsule = self.array.__dlpack__(**options)
        head_of(capsule).major = self.major
        return capsule


class Head(ctypes.Structure):
    """Of a DLManagedTensorVersioned."""

    _fields_ = [
        *((name, ctypes.c_uint32) for name in ("major", "minor")),
        *((name, ctypes.c_uint64) for name in ("context", "deleter", "flags", "data")),
    ]


def head_of(capsule):
    signature = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)
    pointer = signature(("PyCapsule_GetPointer", ctypes.pythonapi))
    return Head.from_address(pointer(capsule, b"dltensor_versioned"))


@pytest.mark.parametrize("dtype", ["float64", "int8"])
def test_read_only_arrays_come_in_through_dlpack_1(dtype):
    A, a = pair((5, 4), "cpu")
    x = Versioned(elements((4,), dtype))
    x.array.flags.writeable = False
    assert_same(A @ x, a @ x.array)
    x.major = 2
    with pytest.raises(BufferError, match="version"):
        A @ x


def test_a_capsule_says_what_it_is(device):
    read_only, copied = 1, 2
    x = sparsa.zeros(3, device=device)
    locked = sparsa.prepare(sparsa.eye(3, device=device)).data
    for array, options, flags in [
        (x, {}, 0),
        (x, {"copy": True}, copied),
        (x, {"dl_device": (1, 0)}, copied * device.is_gpu),
        (sparsa.asarray(locked), {}, read_only),
    ]:
        capsule = array.__dlpack__(max_version=(1, 0), **options)
        assert head_of(capsule).flags == flags
    capsule = sparsa.asarray(np.ones(0), device).__dlpack__(max_version=(1, 0))
    assert head_of(capsule).data == 0


def test_requests_that_dlpack_forbids(device):
    x = sparsa.zeros(3, device=device)
    for options in ({"stream": -2}, {"stream": 5, "dl_device": (1, 0)}):
        with pytest.raises(ValueError, match="no stream"):
            x.__dlpack__(**options)
    with pytest.raises(BufferError, match="dl_device"):
        x.__dlpack__(dl_device=(7, 0))
