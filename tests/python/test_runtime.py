"""Devices, threads, processes, the command, and what is installed beside the code."""

import ast
import inspect
import json
import multiprocessing
import pickle
import shutil
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from inputs import assert_same, elements, laplacian, pair

import sparsa


def test_devices():
    cpu = sparsa.Device("cpu")
    assert (str(cpu), repr(cpu), cpu.is_gpu) == ("cpu", "Device('cpu')", False)
    assert {cpu, "cpu", pickle.loads(pickle.dumps(cpu))} == {"cpu"}
    assert sparsa.eye(1).device == ("gpu:0" if sparsa.gpu_count() else "cpu")
    for name in ("cuda", "gpu:", "gpu:0x", ""):
        with pytest.raises(ValueError, match="'gpu:N', not"):
            sparsa.eye(1, device=name)
    with pytest.raises(TypeError, match="'gpu:N', not 0"):
        sparsa.eye(1, device=0)
    with pytest.raises(OSError, match="no gpu:99|no GPU can be used"):
        sparsa.eye(1, device="gpu:99")


def test_matrices_on_two_devices(device):
    if not device.is_gpu:
        pytest.skip("needs a second device")
    with pytest.raises(ValueError, match="different devices"):
        sparsa.eye(2, device=device) @ sparsa.eye(2, device="cpu")


def test_running_out_of_memory_leaves_all_intact(device):
    A, a = pair((40, 40), device)
    device.set_memory_limit(device.memory_in_use + 100)
    try:
        with pytest.raises(MemoryError, match=f"out of memory on {device}"):
            A @ A
    finally:
        device.set_memory_limit(None)
    assert_same(A @ A, a @ a)


@pytest.mark.parametrize(
    "work", [lambda A, x: A @ A, lambda A, x: A @ x, lambda A, x: A + A.T, lambda A, x: A.tocsc()]
)
def test_the_gil_is_released(work):
    """With switches by the clock ruled out, the other thread can only run during the work."""
    A = sparsa.from_scipy(laplacian(100), "cpu")
    x = sparsa.zeros((A.shape[1], 4), device="cpu")
    start, ran = threading.Event(), threading.Event()
    other = threading.Thread(target=lambda: start.wait() and ran.set())
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)
    try:
        other.start()
        start.set()
        for _ in range(2000):
            if ran.is_set():
                break
            work(A, x)
        assert ran.is_set()
    finally:
        sys.setswitchinterval(interval)
        other.join()


def test_threads_share_a_matrix(device):
    A, a = pair((60, 50), device)
    xs = [elements((60,)) * k for k in range(16)]
    with ThreadPoolExecutor(4) as pool:
        for x, y in zip(xs, pool.map(lambda x: A.T @ x, xs), strict=True):
            assert_same(y, a.T @ x)


def entries_of_square(A):
    sparsa.set_cpu_threads(2)
    return (A @ A).nnz


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_forked_process_can_use_threads():
    threads = sparsa.cpu_threads()
    A = sparsa.from_scipy(laplacian(200), "cpu")
    expected = entries_of_square(A)
    sparsa.set_cpu_threads(threads)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply_async(entries_of_square, [A]).get(60) == expected


def python(*arguments):
    return subprocess.run([sys.executable, *arguments], capture_output=True, text=True, check=False)


def test_the_command(tmp_path):
    sparsa.write(tmp_path / "a.mtx", np.eye(3))
    assert (
        json.loads(python("-m", "sparsa", "info", tmp_path / "a.mtx", "--json").stdout)["rows"] == 3
    )
    assert python("-m", "sparsa", "nonsense").returncode == 2


def test_only_numpy_is_imported():
    loaded = python("-c", "import sparsa, sys; print(*sys.modules)").stdout.split()
    assert "sparsa" in loaded
    assert not {"scipy", "torch", "cupy", "jax"} & set(loaded)


@pytest.mark.parametrize(
    ("library", "package"), [("libhwy.so.1", "libhwy1"), ("libpng16.so.16", "libpng16-16")]
)
def test_a_missing_library_names_its_package(tmp_path, library, package):
    (tmp_path / "sparsa").mkdir()
    shutil.copy(sparsa.__file__, tmp_path / "sparsa")
    from_the_loader = f"{library}: cannot open shared object file: No such file or directory"
    (tmp_path / "sparsa" / "_core.py").write_text(f"raise ImportError({from_the_loader!r})")
    failed = python("-c", f"import sys; sys.path.insert(0, {str(tmp_path)!r}); import sparsa")
    assert failed.stderr.endswith(f"apt-get install {package}\n")


def test_all_is_documented():
    assert [name for name in sparsa.__all__ if not getattr(sparsa, name).__doc__] == []


def test_the_stub_lists_what_the_module_has():
    def declared(scope):
        names = {getattr(node, "name", None) for node in scope.body}
        return names | {node.target.id for node in scope.body if isinstance(node, ast.AnnAssign)}

    def public(names):
        return {name for name in names if name and not name.startswith("_")}

    stub = ast.parse(Path(inspect.getfile(sparsa)).with_name("_core.pyi").read_text())
    assert public(declared(stub)) == public(vars(sparsa._core))
    for node in stub.body:
        if isinstance(node, ast.ClassDef):
            assert public(declared(node)) == public(vars(getattr(sparsa._core, node.name)))
