"""The calls that surround a TensorRT engine, on a real GPU, with a copy in the engine's place."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from wbedge.errors import EngineError
from wbedge.targets.cuda_device import CudaDevice

driver = pytest.importorskip("cuda.bindings.driver", reason="needs the cuda extra")


@pytest.fixture
def device():
    try:
        device = CudaDevice()
    except EngineError:
        pytest.skip("needs a GPU")
    yield device
    device.close()


def test_a_recorded_graph_carries_each_new_input_through_from_any_thread(device):
    def enqueue():
        device.upload(source)
        size = source.host.nbytes
        driver.cuMemcpyDtoDAsync(target.device_address, source.device_address, size, device.stream)
        device.download(target)

    def run(values):
        source.host[:] = values
        with device.current():
            device.launch(graph)
            device.synchronise()
        return target.host.copy()

    with device.current():
        source, target = device.allocate((1, 15, 32, 32)), device.allocate((1, 15, 32, 32))
        graph = device.record(enqueue)
    inputs = np.random.default_rng(0).random((3, *source.host.shape), np.float32)
    with ThreadPoolExecutor(1) as thread:
        assert np.array_equal(list(thread.map(run, inputs)), inputs)
