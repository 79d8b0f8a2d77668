import hashlib
import io
import json
import os
import shutil
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import onnx
import pytest
from frames import CLIP, read, write_clip, write_photo
from onnx import numpy_helper

from wbedge.targets import host
from wbedge.targets.catalogue import probe_engine

needs_openvino = pytest.mark.skipif(not find_spec("openvino"), reason="needs the openvino extra")
TARGETS = ["onnx", pytest.param("cpu", marks=needs_openvino)]
PROMISED = {"fp32": (0.01, 0.01), "fp16": (0.1, 0.1), "int8": (1.0, 0.5)}


def edit_manifest(bundle, **changes):
    path = Path(bundle, "manifest.json")
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


def replace_file(bundle, name, content):
    """With a matching hash, so that only the numbers can give it away."""
    Path(bundle, name).write_bytes(content)
    hashes = json.loads(Path(bundle, "manifest.json").read_text())["sha256"]
    edit_manifest(bundle, sha256=hashes | {name: hashlib.sha256(content).hexdigest()})


def change_layer(bundle, layer, change):
    model = onnx.load(Path(bundle, "model.onnx"))
    name = next(node.input[1] for node in model.graph.node if node.name == layer)
    tensor = next(tensor for tensor in model.graph.initializer if tensor.name == name)
    values = numpy_helper.to_array(tensor)
    tensor.CopyFrom(numpy_helper.from_array(change(values).astype(values.dtype), name))
    replace_file(bundle, "model.onnx", model.SerializeToString())


@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize("precision", ["fp32", "fp16", "int8"])
@pytest.mark.parametrize("mode", ["guided", "direct"])
def test_bundles_agree_with_pytorch(cli, bundles, mode, precision, target):
    printed = cli("parity", bundles(mode, precision, target), "--report", "r.json")
    report = json.loads(Path("r.json").read_text())
    assert report["engine"].startswith("OpenVINO" if target == "cpu" else "ONNX Runtime")
    assert list(report["figures"]) == ["network", "picture"][: 2 if mode == "guided" else 1]
    for figures, limit in zip(report["figures"].values(), PROMISED[precision], strict=False):
        assert figures["delta_e"]["mean"] <= limit
    assert ("fp16 stored, computed in fp32" in printed) == (precision == "fp16")
    assert ("int8" in report["executed_precision"]) == (precision == "int8")


@pytest.mark.parametrize("precision", ["fp32", "fp16", "int8"])
def test_a_perturbed_weight_fails(cli, bundles, precision):
    shutil.copytree(bundles("guided", precision), "b")
    change_layer("b", "conv2", lambda weights: weights * 1.2)
    assert "mean dE2000 is" in cli("parity", "b", fails=True)


def test_nan_fails_parity_and_stops_a_run(cli, bundles):
    shutil.copytree(bundles("guided", "fp32"), "b")
    change_layer("b", "conv2", lambda weights: weights * np.nan)
    assert "NaN" in cli("parity", "b", "--report", "r.json", fails=True)
    assert "NaN" in cli("demo", "--model", "b", fails=True)


def test_comparing_nothing_fails(cli, bundles):
    shutil.copytree(bundles("guided", "fp32"), "b")
    np.savez(empty := io.BytesIO(), names=np.array([], str))
    replace_file("b", "references.npz", empty.getvalue())
    assert "nothing was compared" in cli("parity", "b", fails=True)


@pytest.mark.parametrize("mode", ["guided", "direct"])
def test_the_users_own_frames(cli, bundles, mode):
    pytest.importorskip("torch")
    write_clip("clip.raw", 3)
    assert "3 of your frames" in cli("parity", bundles(mode, "fp16"), "--data", "clip.raw", *CLIP)


def test_a_format_1_bundle_still_passes(cli):
    assert "PASS" in cli("parity", Path(__file__).parent / "released/bundle-1")


@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize("mode", ["guided", "direct"])
def test_bundles_give_the_shipped_models_picture(cli, bundles, mode, target):
    write_clip("clip.raw", 5)
    cli("run", "clip.raw", *CLIP, "--mode", mode, "-o", "shipped.rgb")
    cli("run", "clip.raw", *CLIP, "--model", bundles(mode, "fp32", target), "-o", "bundle.rgb")
    shipped, bundled = (np.fromfile(f"{name}.rgb", np.uint8) for name in ("shipped", "bundle"))
    assert np.abs(shipped - bundled.astype(int)).max() <= 1


def test_a_guided_bundle_serves_any_size_and_a_direct_one_names_its_own(cli, bundles):
    write_photo("photo.png", (333, 111))
    cli("correct", "photo.png", "--model", bundles("guided", "fp16"), "-o", "out.png")
    assert read("out.png").shape == (111, 333, 3)
    direct = ("--model", bundles("direct", "fp16"))
    assert "--size 333x111" in cli("correct", "photo.png", *direct, "-o", "x.png", fails=True)
    assert "takes 96x64" in cli("run", "photo.png", *direct, fails=True)
    assert "exported for direct" in cli("run", "photo.png", *direct, "--mode", "guided", fails=True)


@pytest.mark.parametrize(
    ("damage", "advice"),
    [
        (lambda: os.remove("b/model.onnx"), "copy the whole folder"),
        (lambda: os.remove("b/manifest.json"), "wbedge export"),
        (lambda: os.truncate("b/references.npz", 99), "does not match"),
        (lambda: os.truncate("b/manifest.json", 99), "damaged"),
        (lambda: edit_manifest("b", version=2), "upgrade wbedge"),
        (lambda: edit_manifest("b", precision="fp8"), "unknown precision"),
        (lambda: edit_manifest("b", preprocessing={"presets": {"D": 5500}}), "other presets"),
        (lambda: edit_manifest("b", mode="direct", input_shape=[1, 15, 9, 9]), "damaged"),
        (lambda: replace_file("b", "model.onnx", b"junk"), "export the bundle again"),
        (lambda: replace_file("b", "references.npz", b"junk"), "export it again"),
        (lambda: shutil.rmtree("b"), "not a bundle"),
    ],
)
def test_damaged_bundles(cli, bundles, damage, advice):
    shutil.copytree(bundles("guided", "fp32"), "b")
    damage()
    assert advice in cli("parity", "b", fails=True)


@pytest.mark.parametrize(
    ("target", "advice"), [("cpu", "wbedge[openvino]"), ("jetson", "TensorRT")]
)
def test_a_missing_sdk_never_falls_back(without, bundles, target, advice):
    done = without(["openvino", "tensorrt"], "parity", bundles("guided", "fp16", target))
    assert done.returncode == 1 and not done.stdout
    assert advice in done.stderr and "Traceback" not in done.stderr


@needs_openvino
def test_the_npu_runs_or_says_what_it_needs(cli, bundles):
    available, _ = probe_engine("openvino-npu")
    printed = cli("parity", bundles("guided", "fp16", "npu"), fails=not available)
    assert ("device NPU" if available else "linux-npu-driver") in printed


@needs_openvino
def test_telemetry_is_off():
    code = (
        "import os, sys, wbedge.targets.openvino_engine as engine; engine.import_openvino();"
        "assert not any(name.startswith('openvino_telemetry') for name in sys.modules);"
        "assert os.environ['ORT_DISABLE_TELEMETRY'] == '1'"
    )
    environment = {name: v for name, v in os.environ.items() if name != "ORT_DISABLE_TELEMETRY"}
    subprocess.run([sys.executable, "-c", code], env=environment, check=True)


def test_profile_puts_several_bundles_in_one_table(cli, bundles):
    both = bundles("guided", "fp32"), bundles("direct", "fp16")
    printed = cli("profile", *both, "--size", "96x64", "--frames", 9, "--report", "r.json")
    guided, direct = json.loads(Path("r.json").read_text())["runs"]
    stages = ["thumbnail", "presets", "network", "field", "smoothing", "render", "total"]
    assert list(guided["latency_ms"]) == stages
    assert list(direct["latency_ms"]) == ["presets", "network", "total"]
    assert (direct["stored_precision"], direct["frames"]) == ("fp16", 9)
    assert printed.count("raw bytes to output") == 1


def test_profile_counts_only_its_own_memory(tmp_path):
    ballast = np.ones(1 << 30, np.uint8)
    options = "--size", "96x64", "--frames", "3", "--report", tmp_path / "r.json"
    subprocess.run([sys.executable, "-m", "wbedge", "profile", *options], check=True)
    (run,) = json.loads((tmp_path / "r.json").read_text())["runs"]
    assert 20 < run["peak_memory_mib"] < ballast.nbytes >> 20


def test_devices_says_what_is_missing(without):
    listing = without(["openvino", "tensorrt"], "devices").stdout
    assert "onnxruntime (--target onnx): ready" in listing
    assert "wbedge[openvino]" in listing and "pip install tensorrt" in listing


def test_board_facts(tmp_path):
    assert not any(fact(tmp_path) for fact in (host.is_jetson, host.power_mode, host.temperature_c))
    for name, text in {
        "proc/device-tree/compatible": "nvidia,p3768-0000\0nvidia,tegra234\0",
        "var/lib/nvpmodel/status": "pmode:0002 fmode:quiet",
        "sys/class/thermal/thermal_zone0/temp": "41500\n",
        "sys/class/thermal/thermal_zone1/temp": "-256000\n",
        "sys/class/thermal/thermal_zone2/temp": "47250\n",
    }.items():
        (tmp_path / name).parent.mkdir(parents=True)
        (tmp_path / name).write_text(text)
    assert host.is_jetson(tmp_path)
    assert (host.power_mode(tmp_path), host.temperature_c(tmp_path)) == ("nvpmodel 2", 47.25)
