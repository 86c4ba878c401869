"""The array libraries that tests use where they are installed."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pytest

import sparsa

NAMES = ["torch-cpu", "torch-gpu", "cupy-gpu", "jax-cpu", "jax-gpu"]


@dataclass
class Library:
    name: str
    module: Any
    device: sparsa.Device

    def array(self, x):
        if self.name == "torch":
            return self.module.tensor(x, device="cuda" if self.device.is_gpu else "cpu")
        if self.name == "jax":
            return self.module.device_put(x, self.module.devices(str(self.device)[:3])[0])
        return self.module.asarray(x)

    def numpy(self, x):
        """Fails unless `x` belongs to this library and device."""
        assert type(x) is type(self.array(np.zeros(1)))
        assert (x.__dlpack_device__()[0] != 1) == self.device.is_gpu
        if self.name == "torch":
            return x.detach().cpu().numpy()
        return x.get() if self.name == "cupy" else np.asarray(x)

    def address(self, x):
        if self.name == "torch":
            return x.data_ptr()
        return x.data.ptr if self.name == "cupy" else x.unsafe_buffer_pointer()

    def from_dlpack(self, x):
        return (self.module.numpy if self.name == "jax" else self.module).from_dlpack(x)


def load(name_and_place):
    name, place = name_and_place.split("-")
    if place == "gpu" and sparsa.gpu_count() == 0:
        pytest.skip(sparsa.why_no_gpu())
    module = pytest.importorskip(name)
    if place == "gpu" and (
        (name == "torch" and not module.cuda.is_available())
        or (name == "jax" and module.default_backend() != "gpu")
    ):
        pytest.skip(f"this {name} has no GPU")
    return Library(name, module, sparsa.Device(place))


def fixture(*libraries):
    names = [name for name in NAMES if name.startswith(libraries)]
    return pytest.fixture(scope="module", params=names)(lambda request: load(request.param))
