"""The Python in the manual, run on the best device with the names that it takes for granted."""

import numpy as np
import pytest
import scipy.sparse as sp
from manual import blocks

import sparsa


def run(block, **names):
    exec(compile("\n" * (block.line - 1) + block.code, block.page, "exec"), names)
    return names


@pytest.mark.parametrize("block", [b for b in blocks("python") if "torch" not in b.code], ids=str)
def test_with_scipy(block):
    a, x = sp.random_array((30, 30), density=0.2, dtype=complex, random_state=1), np.arange(30.0)
    made = run(block, a=a, x=x)
    assert made["C"].toarray() == pytest.approx((a @ a).toarray())
    assert made["y"] == pytest.approx(a.T.conj() @ x)


@pytest.mark.parametrize("block", [b for b in blocks("python") if "torch" in b.code], ids=str)
def test_with_pytorch(block):
    torch = pytest.importorskip("torch")
    torch.manual_seed(1)
    with torch.device("cuda" if sparsa.gpu_count() and torch.cuda.is_available() else "cpu"):
        target, source = torch.randint(30, (2, 100))
        weights, features = (torch.rand(shape, requires_grad=True) for shape in (100, (30, 4)))
    made = run(block, n=30, target=target, source=source, weights=weights, features=features)
    expected = torch.zeros_like(features).index_add(0, target, weights[:, None] * features[source])
    torch.testing.assert_close(made["h"], expected)
    torch.testing.assert_close(
        *(torch.autograd.grad(h.sum(), features) for h in (made["h"], expected))
    )
