"""Tests of the Python package, with SciPy and NumPy as the independent answers."""

import importlib
import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

import sparsa

# JAX would otherwise take most of the GPU's memory, and compute in single precision.
os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
os.environ.setdefault("JAX_ENABLE_X64", "1")

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=int(os.environ.get("SPARSA_EXAMPLES", "60")),
    suppress_health_check=[HealthCheck.too_slow, HealthCheck.differing_executors],
)
settings.load_profile("seeded")


@pytest.fixture(scope="session", params=["cpu", "gpu"])
def device(request):
    if request.param == "gpu" and sparsa.gpu_count() == 0:
        pytest.skip(sparsa.why_no_gpu())
    return sparsa.Device(request.param)


@pytest.fixture(scope="session")
def sweep():
    """The benchmark that lists each operation beside SciPy's, and compares their results."""
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(Path(__file__).parents[2] / "bench" / "python")
        return importlib.import_module("sweep")
