import hashlib
import inspect
import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from frames import CLIP, write_clip

from wbedge.errors import EngineError
from wbedge.targets.catalogue import probe_engine
from wbedge.targets.tensorrt_builder import build_engine

bindings = pytest.importorskip("cuda.bindings", reason="needs the cuda extra")

from fake_gpu import Driver, fake_tensorrt, real_driver  # noqa: E402

EVERY_GRAPH = [(mode, p) for mode in ("guided", "direct") for p in ("fp32", "fp16", "int8")]


@pytest.fixture
def gpu(monkeypatch):
    driver = Driver()
    monkeypatch.setattr(bindings, "driver", driver)
    monkeypatch.setitem(sys.modules, "tensorrt", fake_tensorrt(driver))
    yield driver
    assert not driver.live, "CUDA resources leaked"


@pytest.fixture
def jetson(bundles, tmp_path):
    return shutil.copytree(bundles("guided", "fp16", "jetson"), tmp_path / "bundle")


@pytest.mark.parametrize(("mode", "precision"), EVERY_GRAPH)
def test_tensorrt_rtx_builds_every_graph(bundles, mode, precision):
    trt = pytest.importorskip("tensorrt_rtx", reason="needs tensorrt-rtx-cu13, which CI installs")
    graph = (bundles(mode, precision, "jetson") / "model.onnx").read_bytes()
    assert len(build_engine(trt, trt.Logger(trt.Logger.ERROR), graph)) > len(graph) // 4


def test_a_rejected_graph_is_explained():
    trt = pytest.importorskip("tensorrt_rtx", reason="needs tensorrt-rtx-cu13, which CI installs")
    with pytest.raises(EngineError, match="rejects the graph"):
        build_engine(trt, trt.Logger(trt.Logger.INTERNAL_ERROR), b"not a graph")


def public(thing):
    return {name: member for name, member in vars(thing).items() if not name.startswith("_")}


def parameters(function):
    return list(inspect.signature(function).parameters)[1:]


@pytest.mark.parametrize("version", ["10", "11"])
def test_the_stand_in_matches_the_real_tensorrt_bindings(version):
    folder = Path(os.environ.get("WBEDGE_TENSORRT_BINDINGS", "absent"), version)
    if not folder.is_dir():
        pytest.skip("needs the bindings that .ci/tensorrt-bindings installs")
    members = {
        f"{name}.{member}": parameters(value) if inspect.isfunction(value) else []
        for name, kind in public(fake_tensorrt(None)).items()
        for member, value in (getattr(kind, "__members__", None) or public(kind)).items()
    }
    code = (
        "import json, operator, sys, tensorrt_bindings as trt\n"
        "print(json.dumps([operator.attrgetter(n)(trt).__doc__ for n in sys.argv[1:]]))"
    )
    environment = os.environ | {"PYTHONPATH": str(folder), "LD_LIBRARY_PATH": str(folder)}
    signatures = subprocess.check_output([folder / "python", "-c", code, *members], env=environment)
    assert len(members) >= 15
    for (name, arguments), signature in zip(members.items(), json.loads(signatures), strict=True):
        in_order = r"\(self: [^,)]+" + "".join(f", {argument}: [^,]+" for argument in arguments)
        assert not arguments or re.search(in_order, signature), name


def test_the_stand_in_matches_the_real_cuda_bindings():
    functions = {name: f for name, f in public(Driver).items() if name.startswith("cu")}
    for name, function in functions.items():
        real = inspect.signature(getattr(real_driver, name))
        assert list(real.parameters) == parameters(function), name
    assert len(functions) > 20


def test_first_use_builds_and_later_uses_launch_a_cuda_graph(cli, gpu, jetson):
    printed = cli("parity", jetson)
    assert "first use" in printed and "engine TensorRT 10.3.0, device GPU (Orin, sm_87)" in printed
    assert gpu.launches == 16
    write_clip("clip.raw", 7)
    printed = cli(
        "run", "clip.raw", *CLIP, "--model", jetson, "--render-on", "cpu", "-o", "gpu.rgb"
    )
    assert "building" not in printed and "frames on the CPU" in printed
    cli("run", "clip.raw", *CLIP, "--model", jetson, "--engine", "onnxruntime", "-o", "cpu.rgb")
    assert Path("gpu.rgb").read_bytes() == Path("cpu.rgb").read_bytes()
    assert sys.modules["tensorrt"]._builds == 1


def test_a_stale_engine_is_rebuilt_with_the_reason(cli, gpu, jetson, monkeypatch):
    cli("parity", jetson)
    monkeypatch.setitem(sys.modules, "tensorrt", fake_tensorrt(gpu, "11.4.0"))
    assert "for TensorRT 10.3.0, and this is TensorRT 11.4.0" in cli("parity", jetson)
    gpu.name = b"Thor"
    assert "for GPU Orin, sm_87, and this is GPU Thor" in cli("parity", jetson)
    (jetson / "engines/tensorrt.engine").write_bytes(b"junk")
    assert "damaged" in cli("parity", jetson)

    (jetson / "engines/tensorrt.engine").write_bytes(b"junk")
    record = json.loads((jetson / "engines/tensorrt.json").read_text())
    record["sha256"] = hashlib.sha256(b"junk").hexdigest()
    (jetson / "engines/tensorrt.json").write_text(json.dumps(record))
    assert "could not load" in cli("parity", jetson)

    cli("export", "--target", "jetson", "--precision", "fp32", "-o", jetson)
    assert "for graph" in cli("parity", jetson)


def test_export_builds_where_tensorrt_is(cli, gpu):
    cli("export", "--target", "cuda")
    assert os.path.exists("wbedge-cuda-fp16/engines/tensorrt.engine")


def test_an_old_tensorrt_is_refused(cli, gpu, jetson, monkeypatch):
    monkeypatch.setitem(sys.modules, "tensorrt", fake_tensorrt(gpu, "8.5.2"))
    assert "TensorRT 8.5.2 is not supported" in cli("parity", jetson, fails=True)


def test_no_gpu_is_an_error(cli, gpu, jetson):
    gpu.cuInit = lambda flags: (real_driver.CUresult.CUDA_ERROR_NO_DEVICE,)
    assert "no usable NVIDIA GPU" in cli("parity", jetson, fails=True)


@pytest.mark.parametrize(("mode", "precision"), EVERY_GRAPH)
def test_parity_on_a_real_gpu(cli, bundles, mode, precision):
    available, reason = probe_engine("tensorrt")
    if not available:
        pytest.skip(reason)
    assert "PASS" in cli("parity", shutil.copytree(bundles(mode, precision, "cuda"), "bundle"))
