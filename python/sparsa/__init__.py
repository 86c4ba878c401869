"""Sparse linear algebra on GPUs and CPUs.

A = sparsa.from_scipy(a)  # on a GPU, if there is one
C = (A @ A).to_scipy()
y = A.H @ x  # NumPy in, NumPy out; likewise CuPy, PyTorch and JAX
"""

import os as _os
import re as _re

# First, so that in a conda environment its libstdc++ is loaded, and not the system's older one.
import numpy as _numpy  # noqa: F401

try:
    from sparsa import _core
except ImportError as _error:
    if _missing := _re.match(r"(lib[\w+]+)\.so\.(\d+): cannot open", str(_error)):
        # Debian names a package after its library: libhwy1, but libpng16-16.
        _package = ("-" if _missing[1][-1].isdigit() else "").join(_missing.groups())
        raise ImportError(
            f"{_error}. On Debian and Ubuntu: sudo apt-get install {_package}"
        ) from None
    raise

from sparsa._array import Array
from sparsa._core import Device, DeviceError, cpu_threads, gpu_count, set_cpu_threads, why_no_gpu
from sparsa._create import (
    asarray,
    from_coo,
    from_csr,
    from_cupy,
    from_dense,
    from_scipy,
    from_torch,
    read,
    write,
    zeros,
)
from sparsa._diagonals import diags, eye
from sparsa._matrix import Matrix
from sparsa._partial_products import masked_product, sampled_product, top_k_product
from sparsa._products import (
    Plan,
    Prepared,
    galerkin_product,
    matmul,
    plan_galerkin,
    plan_product,
    prepare,
    product_nnz,
)
from sparsa._solvers import (
    Eigenpairs,
    Solution,
    SolveProgress,
    axpy,
    bicgstab,
    block_jacobi,
    cg,
    eigsh,
    gmres,
    jacobi,
    lsqr,
    vdot,
)
from sparsa._toolbox import (
    Assembly,
    hstack,
    kron,
    norm,
    permute,
    plan_assembly,
    prune,
    tril,
    triu,
    vstack,
)

__version__ = _core.version
__all__ = [
    "Array",
    "Assembly",
    "Device",
    "DeviceError",
    "Eigenpairs",
    "Matrix",
    "Plan",
    "Prepared",
    "Solution",
    "SolveProgress",
    "asarray",
    "axpy",
    "bicgstab",
    "block_jacobi",
    "cg",
    "cpu_threads",
    "diags",
    "eigsh",
    "eye",
    "from_coo",
    "from_csr",
    "from_cupy",
    "from_dense",
    "from_scipy",
    "from_torch",
    "galerkin_product",
    "gmres",
    "gpu_count",
    "hstack",
    "jacobi",
    "kron",
    "lsqr",
    "masked_product",
    "matmul",
    "norm",
    "permute",
    "plan_assembly",
    "plan_galerkin",
    "plan_product",
    "prepare",
    "product_nnz",
    "prune",
    "read",
    "sampled_product",
    "set_cpu_threads",
    "top_k_product",
    "tril",
    "triu",
    "vdot",
    "vstack",
    "why_no_gpu",
    "write",
    "zeros",
]

# A forked child would wait for ever on OpenMP threads that only its parent has.
_os.register_at_fork(before=_core.end_idle_threads)
