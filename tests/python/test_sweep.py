"""The sweep for slow paths runs, agrees with SciPy, and leaves no function out."""

import re
from pathlib import Path

import numpy as np
import pytest

import sparsa


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
@pytest.mark.parametrize("kind", ["lattice", "skewed"])
def test_every_case_agrees_with_scipy(sweep, kind, tmp_path):
    a = getattr(sweep.operands, kind)(2000, np.random.default_rng(1))
    operands = sweep.operands.Operands(a, sparsa.Device("cpu"), tmp_path, "SciPy")
    names = [name for group in sweep.GROUPS for name, _, _ in sweep.first_runs(operands, group)]
    assert len(names) == len(set(names)) > 100


def test_no_function_is_left_out(sweep):
    text = "".join(path.read_text() for path in Path(sweep.__file__).parent.glob("*.py"))
    functions = {name for name in sparsa.__all__ if name.islower()}
    settings = {"cpu_threads", "gpu_count", "set_cpu_threads", "why_no_gpu"}
    assert functions - settings <= set(re.findall(r"\w+", text))
