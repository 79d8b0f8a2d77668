"""The GPU kernels against the CPU's: on a GPU, or in the simulator that the last test starts."""

import os
import re
import subprocess
import sys
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from frames import ORDERS, lit, mosaic, pack, pad_with_junk, reflectances
from reference_pass import render as reference_render

import wbedge
from wbedge.imaging.format_names import describe_frames
from wbedge.imaging.frame_pass import FramePass
from wbedge.imaging.kernel_arguments import layout_of
from wbedge.imaging.lens import SensorFlaws, Shading
from wbedge.imaging.sensor import generic_sensor

pytest.importorskip("numba_cuda", reason="needs the gpu extra")

from numba import cuda

from wbedge.imaging.gpu_pass import GpuFramePass

IS_SIMULATED = os.environ.get("NUMBA_ENABLE_CUDASIM") == "1"
on_gpu = pytest.mark.skipif(not cuda.is_available(), reason="needs a GPU or the simulator")
outside_simulator = pytest.mark.skipif(IS_SIMULATED, reason="runs outside the simulator")

SIZE = (37, 11)
GAINS = np.random.default_rng(0).uniform(1.2, 2.4, (2, 3, 4)).astype(np.float32)
MATRIX = generic_sensor().matrix_at(4000)
SAMPLES = np.random.default_rng(1).integers(0, 1024, SIZE[::-1], np.uint16)


@on_gpu
@pytest.mark.parametrize("order", ORDERS)
def test_the_render_matches_the_reference(order):
    blacks = (60, 64, 66, 70)
    frame_pass = GpuFramePass(describe_frames(SIZE, f"S{order}10", black=blacks))
    picture = frame_pass.render(frame_pass.load(SAMPLES), GAINS, MATRIX)
    expected = reference_render(SAMPLES, order, blacks, 1023, GAINS, MATRIX)
    assert np.abs(picture - expected).max() <= 1


@on_gpu
@pytest.mark.parametrize(
    ("format", "binning", "flip"),
    [
        ("SGRBG10P", 1, "h"),
        ("SBGGR12P", 2, "v"),
        ("SGBRG8", 4, ""),
        ("SRGGB10", 1, "hv"),
        ("NV12:bt709", 1, ""),
        ("YUYV", 2, ""),
        ("UYVY", 1, "h"),
        ("BGR24", 1, ""),
    ],
)
def test_every_layout_matches_the_cpu(format, binning, flip):
    rng = np.random.default_rng(2)
    shading = Shading(np.array([5000.0]), rng.uniform(1, 1.5, (1, 3, 2, 3)))
    flaws = SensorFlaws(SIZE, shading, np.int32([[0, 0], [20, 5], [22, 5]]))
    sensor = replace(generic_sensor(), flaws=flaws) if format.startswith("S") else None
    layout = describe_frames(SIZE, format, stride=128, shift=6 * (format == "SRGGB10"))
    frame = rng.integers(0, 256, layout.frame_bytes, np.uint8)
    results = []
    for kind in (FramePass, GpuFramePass):
        frame_pass = kind(layout, sensor, binning, flip)
        rows = frame_pass.load(frame)
        results.append((frame_pass.render(rows, GAINS, MATRIX), frame_pass.thumbnail(rows, 3)))
    (cpu_picture, cpu_thumbnail), (gpu_picture, gpu_thumbnail) = results
    assert np.abs(cpu_picture.astype(int) - gpu_picture).max() <= 1
    assert gpu_thumbnail.rgb == pytest.approx(cpu_thumbnail.rgb, abs=1e-4)


@on_gpu
@pytest.mark.parametrize(
    ("size", "flip"),
    [
        ((260, 67), "h"),
        pytest.param((1920, 1080), "", marks=outside_simulator),
        pytest.param((1458, 1086), "hv", marks=outside_simulator),
    ],
)
def test_tiles_join_without_seams(size, flip):
    layout = describe_frames(size, "SGRBG12")
    frame = np.random.default_rng(3).integers(0, 4096, size[::-1], np.uint16)
    passes = FramePass(layout, flip=flip), GpuFramePass(layout, None, 1, flip)
    on_cpu, on_gpu = (each.render(each.load(frame), GAINS, MATRIX) for each in passes)
    assert np.abs(on_cpu.astype(int) - on_gpu).max() <= 1


@on_gpu
@outside_simulator
@pytest.mark.parametrize("library", ["cupy", "torch"])
@pytest.mark.parametrize("offset", [0, 1])
def test_other_libraries_arrays_stay_on_the_gpu(library, offset):
    module = pytest.importorskip(library)
    upload = module.asarray if library == "cupy" else lambda array: module.tensor(array).cuda()
    frame = mosaic(lit(reflectances(320, 200), 6500, 3000))
    expected = wbedge.create_corrector((320, 200), "SRGGB10", black=64).correct(frame).picture
    corrector = wbedge.create_corrector((320, 200), "SRGGB10", black=64, render_on="gpu")
    out = upload(np.zeros(expected.size + offset, np.uint8))[offset:].reshape(expected.shape)
    assert corrector.correct(upload(frame), out=out).picture is out
    assert np.abs(cuda.as_cuda_array(out).copy_to_host() - expected.astype(int)).max() <= 2
    with pytest.raises(wbedge.InputError, match="contiguous"):
        corrector.correct(upload(np.tile(frame, 2))[:, ::2])


@on_gpu
@pytest.mark.parametrize("mode", ["guided", "direct"])
def test_device_arrays_in_and_out(mode):
    frame = pad_with_junk(pack(mosaic(lit(reflectances(32, 16), 6500, 3000)), 10), 64)
    options = {
        "stride": 64,
        "black": 64,
        "mode": mode,
        "sensor": replace(generic_sensor(), is_guess=False),
    }
    expected = wbedge.create_corrector((32, 16), "SRGGB10P", **options).correct(frame).picture
    corrector = wbedge.create_corrector((32, 16), "SRGGB10P", render_on="gpu", **options)
    picture = corrector.correct(cuda.to_device(frame)).picture
    assert np.abs(picture.copy_to_host() - expected.astype(int)).max() <= 2


@on_gpu
def test_samples_above_the_depth_are_refused():
    frame_pass = GpuFramePass(describe_frames(SIZE, "SRGGB10"))
    with pytest.raises(wbedge.InputError, match="--shift 6"):
        frame_pass.thumbnail(frame_pass.load(SAMPLES << 6), 2)


@pytest.mark.skipif(cuda.is_available(), reason="needs a computer with no GPU")
def test_no_gpu_is_an_error_and_no_fallback():
    with pytest.raises(wbedge.EngineError, match="--render-on cpu"):
        wbedge.create_corrector(SIZE, "SRGGB10", render_on="gpu")


@outside_simulator
@pytest.mark.parametrize("format", ["SRGGB10P", "NV12"])
def test_the_kernels_compile_for_orin_in_single_precision(monkeypatch, format):
    from numba import float32, int32, uint8, uint32

    from wbedge.imaging.kernels import gpu

    # Device functions ask the present GPU what to compile for.
    orin = SimpleNamespace(compute_capability=(8, 7))
    monkeypatch.setattr("numba.cuda.dispatcher.get_current_device", lambda: orin)
    monkeypatch.setattr(gpu, "_launcher", lambda function, blocks: function)
    frames = describe_frames((1920, 1080), format)
    layout = *map(int, layout_of(frames)), frames.stride_bytes, 5
    plan = 1920, 1080, 1, 1, 0, 32, 32, 1, 1
    for kernel, out in (
        (gpu.render_kernel.__wrapped__(layout, plan), uint32[::1]),
        (gpu.thumbnail_kernel.__wrapped__(layout, 32, 4), float32[:, :, :, ::1]),
    ):
        signature = uint8[::1], float32[::1], int32[::1], out
        ptx, _ = cuda.compile_ptx(kernel, signature, fastmath=True, cc=(8, 7))
        assert ".target sm_87" in ptx and ".f32" in ptx
        assert not re.findall(r".*\.f64.*", ptx)


@outside_simulator
def test_all_of_it_in_the_simulator():
    command = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", __file__]
    simulated = os.environ | {"NUMBA_ENABLE_CUDASIM": "1"}
    done = subprocess.run(command, env=simulated, capture_output=True, text=True, timeout=600)
    assert done.returncode == 0 and "16 passed" in done.stdout, done.stdout
