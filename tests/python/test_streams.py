"""Order between sparsa's stream and a caller's own. Each test keeps one of them busy for a tenth
of a second or so, so that the other runs ahead unless it has been made to wait."""

import libraries
import numpy as np
import pytest
from inputs import assert_same

import sparsa

SIZE = 1 << 16
CYCLES = 200_000_000
SPIN = 'extern "C" __global__ void spin(long n) { for (long t = clock64(); clock64() - t < n;); }'


class Streams:
    def __init__(self, library):
        self.library, self.cuda = library, library.module.cuda
        if library.name == "torch":
            self.own, self.default = self.cuda.Stream(), self.cuda.default_stream()
            self.on, self.spin = self.cuda.stream, lambda: self.cuda._sleep(CYCLES)
        else:
            self.own, self.default = self.cuda.Stream(non_blocking=True), self.cuda.Stream.null
            kernel = library.module.RawKernel(SPIN, "spin")
            self.on, self.spin = lambda stream: stream, lambda: kernel((1,), (1,), (CYCLES,))

    def keep_busy(self, stream):
        with self.on(stream):
            self.spin()

    def check(self, steps, expected):
        """The first run loads kernels and fills memory pools, which waits for every stream."""
        for k in (1.0, 2.0, 3.0):
            with self.on(self.own):
                x = self.library.array(np.full(SIZE, k))
                self.own.synchronize()
                self.default.synchronize()
                assert_same(self.library.numpy(steps(x)), np.full(SIZE, k * expected))


@pytest.fixture(params=["torch-gpu", "cupy-gpu"])
def streams(request):
    return Streams(libraries.load(request.param))


@pytest.fixture
def A(streams):
    return 2 * sparsa.eye(SIZE, device="gpu")


def test_a_product_waits_for_its_operand(streams, A):
    def steps(x):
        streams.keep_busy(streams.own)
        x *= 5
        return A @ x

    streams.check(steps, 10)


def test_the_caller_waits_for_a_product(streams, A):
    def steps(x):
        streams.keep_busy(streams.default)
        y = A @ x
        x *= 0
        return y * 5

    streams.check(steps, 10)


def test_the_caller_waits_until_its_arrays_are_copied(streams):
    def steps(x):
        streams.keep_busy(streams.default)
        D = sparsa.diags(x)
        x *= 0
        return D.diagonal(like=x)

    streams.check(steps, 1)


def test_an_exported_array_is_ready(streams, A):
    kept = []

    def steps(x):
        shared = sparsa.asarray(x)
        streams.keep_busy(streams.default)
        kept.append(A @ shared)
        return streams.library.from_dlpack(kept[-1]) * 5

    streams.check(steps, 10)


def test_jax_has_finished_the_operand():
    jax = libraries.load("jax-gpu")
    loop = jax.module.lax.fori_loop
    slowly = jax.module.jit(lambda x: loop(0, 5000, lambda _, x: x + 1, x))
    A = 2 * sparsa.eye(SIZE, device="gpu")
    for k in (1.0, 2.0):
        y = A @ slowly(jax.array(np.full(SIZE, k)))
        assert_same(jax.numpy(y + 1), np.full(SIZE, 2 * k + 10_001))
