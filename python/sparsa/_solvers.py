"""Iterative solvers. They run where the matrix is, and Ctrl-C stops them."""

import inspect
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from sparsa import _core
from sparsa._libraries import as_dtype, model, operand, output, vector
from sparsa._matrix import Matrix
from sparsa._operands import Operand
from sparsa._sparse import call, typed
from sparsa._stored import Sparse, compiled, is_sparse
from sparsa._types import Dense, DType, Number, as_int, as_scalar, promote, promote_by

Operator: TypeAlias = Any
"""A sparse matrix, a function of a vector, or what has `shape`, `dtype` and `matvec`."""


@dataclass(frozen=True)
class SolveProgress:
    """What a solver's callback is given. The callback stops the run by returning False."""

    iterations: int
    residual: float
    """The method's estimate, relative as `rtol` is."""


Callback: TypeAlias = Callable[[SolveProgress], bool | None]


@dataclass(frozen=True)
class Solution:
    """The end of a solver's run. It unpacks as SciPy's `x, info`."""

    x: Dense
    status: str
    """converged, iteration_limit, stopped, stagnated, breakdown, indefinite or not_finite."""
    iterations: int
    residual: float
    """norm(b - A @ x) / norm(b), computed from this x."""

    @property
    def converged(self) -> bool:
        return self.status == "converged"

    def __iter__(self) -> Iterator[Any]:
        unfinished = self.status in ("iteration_limit", "stopped", "stagnated")
        return iter(
            (self.x, 0 if self.converged else max(self.iterations, 1) if unfinished else -1)
        )

    def __getitem__(self, position: int) -> Any:
        return tuple(self)[position]


@dataclass(frozen=True)
class Eigenpairs:
    """In ascending order. It unpacks as SciPy's `w, v`, with a warning if it has not converged."""

    values: NDArray[np.float64]
    vectors: Dense
    residuals: NDArray[np.float64]
    """norm(A @ v - value * v) of each pair."""
    status: str
    iterations: int

    @property
    def converged(self) -> bool:
        return self.status == "converged"

    def __iter__(self) -> Iterator[Any]:
        if not self.converged:
            warnings.warn(f"eigsh has not converged: {self.status}", RuntimeWarning, stacklevel=2)
        return iter((self.values, self.vectors))

    def __getitem__(self, position: int) -> Any:
        return tuple(self)[position]


def _applying(function: Any, like: Operand) -> Callable[[_core.Array, _core.Array], None]:
    """The function gets a copy, because it may keep it, and the solver's vectors do not last."""

    def apply(x: _core.Array, y: _core.Array) -> None:
        result = operand(function(like.give_copy(x)))
        if result.shape != y.shape:
            raise ValueError(f"an operator gave shape {result.shape}, not {y.shape}")
        y.assign(result.view(y.dtype))
        result.done()

    return apply


def _operator(
    a: Operator, size: int, dtype: DType, device: _core.Device, like: Operand
) -> _core.Matrix | _core.Callable:
    if is_sparse(a):
        return typed(compiled(a, device), dtype)
    apply, adjoint = getattr(a, "matvec", a), getattr(a, "rmatvec", None)
    if not callable(apply):
        raise TypeError(f"expected a sparse matrix or a function, not {type(a).__name__}")
    shape = getattr(a, "shape", (size, size))
    return _core.Callable(
        shape, device, _applying(apply, like), adjoint and _applying(adjoint, like)
    )


def _reporting(callback: Callback | None) -> Callable[[int, float], bool] | None:
    if callback is None:
        return None
    return lambda iterations, residual: (
        callback(SolveProgress(iterations, residual)) not in (False,)
    )


def _column(x: Dense, name: str) -> Operand:
    """SciPy's solvers also take a matrix of one column."""
    is_column = getattr(x, "shape", ())[1:] == (1,) and hasattr(x, "reshape")
    return vector(x.reshape(-1) if is_column else x, name)


def _types_of(*operands: Any) -> Iterator[DType]:
    """A bare function has none, and has to keep to that of the others."""
    return (as_dtype(x.dtype) for x in operands if hasattr(x, "dtype"))


class Method:
    """A solver. All four take the same arguments, and differ in their name and summary."""

    def __init__(self, name: str, summary: str) -> None:
        self.__name__ = name
        self.__doc__ = f"{summary}\n\n{inspect.getdoc(self.__call__)}"

    def __repr__(self) -> str:
        return f"<sparsa.{self.__name__}>"

    def __call__(
        self,
        a: Operator,
        b: Dense,
        x0: Dense | None = None,
        *,
        rtol: float | None = None,
        atol: float = 0,
        maxiter: int | None = None,
        restart: int = 30,
        M: Operator | None = None,
        callback: Callback | None = None,
        out: Dense | None = None,
    ) -> Solution:
        """The goal is norm(b - a @ x) <= max(rtol * norm(b), atol).

        `a` and the preconditioner `M` are sparse matrices, LinearOperators or functions. A function
        gets vectors like `b`, as which x is returned too. `rtol` is 1e-8 by default, and 1e-5 in
        single precision. `maxiter` counts products, across the restarts of GMRES.
        """
        a = Matrix(compiled(a)) if is_sparse(a) else a
        rhs = _column(b, "b")
        size = a.shape[1] if hasattr(a, "shape") else rhs.shape[0]
        start = None if x0 is None else _column(x0, "x0")
        dtype = promote(*_types_of(a, rhs, start, M))
        elements = rhs.view(dtype)
        device = a.device if isinstance(a, Matrix) else elements.device
        target = None if out is None else output(out, (size,), dtype)

        x = _core.empty((size,), dtype, device, False)
        if start is None:
            x.fill(0)
        else:
            x.assign(start.view(dtype))
            start.done()
        outcome = _core.solve(
            self.__name__,
            _operator(a, size, dtype, device, rhs),
            elements.to(device),
            x,
            None if rtol is None else float(rtol),
            float(atol),
            None if maxiter is None else as_int(maxiter, "maxiter"),
            as_int(restart, "restart", 32),
            None if M is None else _operator(M, size, dtype, device, rhs),
            _reporting(callback),
        )
        rhs.done()
        if target is None:
            return Solution(rhs.give(x), *outcome)
        target.output().assign(x)
        return Solution(target.done(), *outcome)


cg = Method("cg", "Solve a Hermitian, definite system by conjugate gradients.")
gmres = Method("gmres", "Solve any square system by GMRES, restarted every `restart` iterations.")
bicgstab = Method("bicgstab", "Solve any square system by BiCGSTAB.")
lsqr = Method("lsqr", "Minimise norm(b - a @ x) for a matrix of any shape.")


def eigsh(
    a: Operator,
    k: int = 6,
    *,
    which: str = "largest",
    rtol: float | None = None,
    maxiter: int | None = None,
    ncv: int | None = None,
    seed: int = 1,
    callback: Callback | None = None,
    like: Dense | None = None,
) -> Eigenpairs:
    """The `k` extreme eigenpairs of a Hermitian matrix or LinearOperator, by restarted Lanczos.

    `which` is 'largest' ('LA') or 'smallest' ('SA'), by algebraic value. `ncv` vectors are kept
    between restarts. The eigenvectors are NumPy's, or of the library and device of `like`.
    """
    if which not in ("largest", "LA", "smallest", "SA"):
        raise ValueError(f"which has to be 'largest' or 'smallest', not {which!r}")
    if not (hasattr(a, "shape") and hasattr(a, "dtype")):
        raise TypeError(f"expected a sparse matrix or a LinearOperator, not {type(a).__name__}")
    a = Matrix(compiled(a)) if is_sparse(a) else a
    dtype, kind = promote(*_types_of(a)), model(like)
    device = a.device if isinstance(a, Matrix) else kind.empty((0,), dtype).output().device
    status, iterations, values, residuals, vectors = _core.lanczos(
        _operator(a, a.shape[0], dtype, device, kind),
        dtype,
        as_int(k, "k", 32),
        which in ("largest", "LA"),
        None if rtol is None else float(rtol),
        None if maxiter is None else as_int(maxiter, "maxiter"),
        None if ncv is None else as_int(ncv, "ncv", 32),
        seed % 2**64,
        _reporting(callback),
    )
    return Eigenpairs(np.array(values), kind.give(vectors), np.array(residuals), status, iterations)


def block_jacobi(a: Sparse, blocksize: int) -> Matrix:
    """A preconditioner: the inverses of the square blocks along the diagonal."""
    size = as_int(blocksize, "blocksize", 32)
    return Matrix(call(lambda a: _core.block_jacobi(a, size), compiled(a)))


def jacobi(a: Sparse) -> Matrix:
    """A preconditioner: the inverse of the diagonal."""
    return block_jacobi(a, 1)


def vdot(x: Dense, y: Dense) -> Any:
    """The sum of conj(x[i]) * y[i], added in double precision where `x` is."""
    left, right = vector(x, "x"), vector(y, "y")
    dtype = promote(left.dtype, right.dtype)
    return as_scalar(_core.dot(left.view(dtype), right.view(dtype)), dtype)


def axpy(alpha: Number, x: Dense, y: Dense) -> Dense:
    """`y += alpha * x` for two vectors, without a temporary. Returns `y`."""
    source = vector(x, "x")
    dtype = promote_by(promote(source.dtype, vector(y, "y").dtype), alpha)
    target = output(y, source.shape, dtype)
    _core.axpy(complex(alpha), source.view(dtype), target.output())
    source.done()
    return target.done()
