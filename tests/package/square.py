"""A user's program, for an environment that has nothing but sparsa and what it depends on."""

import numpy as np
import scipy.sparse as sp

import sparsa

a = sp.random_array((300, 300), density=0.05, dtype=complex)
x = np.arange(300.0)

A = sparsa.from_scipy(a)
C = (A @ A).to_scipy()
y = A.H @ x

np.testing.assert_allclose(C.toarray(), (a @ a).toarray())
np.testing.assert_allclose(y, a.conj().T @ x)
sparsa.write("C.mtx.xz", C)
print(sparsa.read("C.mtx.xz"), "from", sparsa.__file__)
