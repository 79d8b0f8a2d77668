import json
import os
import shlex
import shutil
from pathlib import Path

import numpy as np
import onnx
import pytest
from frames import CLIP, write_clip, write_photo
from onnx import numpy_helper
from onnx.reference import ReferenceEvaluator

import wbedge
from wbedge.api import load_weights
from wbedge.calibration.frames import packaged_frames, user_frames
from wbedge.calibration.inputs import make_sample
from wbedge.evaluation.parity import check_parity
from wbedge.evaluation.references import read_references
from wbedge.export.half_precision import to_half_precision
from wbedge.export.reference_outputs import PACKAGED_SIZE, reference_samples, with_pytorch
from wbedge.export.static_graph import graph_with_weights, with_fixed_size
from wbedge.files import assets
from wbedge.files.bundles import read_bundle
from wbedge.files.stills import InputOptions


def manifest_of(bundle):
    return json.loads(Path(bundle, "manifest.json").read_text())


def contents(folder):
    return {path.name: path.read_bytes() for path in Path(folder).iterdir()}


class StrictArithmetic:
    """ONNX's reference evaluator, which really rounds every FP16 tensor."""

    def __init__(self, model):
        self._evaluator = ReferenceEvaluator(model)

    def run(self, presets):
        return self._evaluator.run(None, {"presets": presets})[0]


@pytest.mark.parametrize(
    ("target", "precision"),
    [("jetson", "fp16"), ("cuda", "fp16"), ("npu", "fp16"), ("cpu", "fp32"), ("onnx", "fp32")],
)
def test_defaults(cli, bundles, target, precision):
    name = f"wbedge-{target}-{precision}"
    assert f"wbedge parity {name}" in cli("export", "--target", target)
    assert manifest_of(name) == manifest_of(bundles("guided", precision, target))


@pytest.mark.parametrize("precision", ["fp32", "fp16", "int8"])
@pytest.mark.parametrize("mode", ["guided", "direct"])
def test_graphs_are_static_standard_and_old_enough_for_jetpack_6(bundles, mode, precision):
    model = onnx.load(bundles(mode, precision) / "model.onnx")
    assert model.ir_version == 8
    assert [(opset.domain, opset.version) for opset in model.opset_import] == [("", 17)]
    tensors = {value.name: value for value in (*model.graph.value_info, *model.graph.output)}
    for name in (name for node in model.graph.node for name in node.output):
        assert all(size.dim_value > 0 for size in tensors[name].type.tensor_type.shape.dim), name


def test_int8_is_symmetric_per_channel_and_leaves_the_worst_layers_in_float(bundles):
    graph = onnx.load(bundles("guided", "int8") / "model.onnx").graph
    constants = {tensor.name: numpy_helper.to_array(tensor) for tensor in graph.initializer}
    dequantised = {n.output[0]: n.input for n in graph.node if n.op_type == "DequantizeLinear"}
    for _, _, zero_point in dequantised.values():
        assert constants[zero_point].dtype == np.int8 and not constants[zero_point].any()
    in_int8 = [n for n in graph.node if n.op_type == "Conv" and n.input[1] in dequantised]
    for layer in in_int8:
        weights, scales, _ = dequantised[layer.input[1]]
        assert constants[scales].shape == constants[weights].shape[:1]
        assert 2 * 255 * np.abs(constants[weights].astype(int)).max() < 2**15, "AVX2 would overflow"
        assert layer.input[0] in dequantised and constants[layer.input[2]].dtype == np.float32

    record = manifest_of(bundles("guided", "int8"))["provenance"]["calibration"]
    sensitivity = record["share_of_limit_by_layer"]
    assert {layer.name for layer in in_int8} == set(record["int8_layers"]) and len(in_int8) >= 5
    assert max(sensitivity, key=sensitivity.get) in record["float_layers"]


@pytest.mark.parametrize("mode", ["guided", "direct"])
def test_fp16_holds_when_it_is_really_computed_in_fp16(bundles, mode):
    bundle = read_bundle(bundles(mode, "fp16"))
    model = onnx.load(bundle.path / "model.onnx")
    types = {tensor.name: tensor.data_type for tensor in model.graph.initializer}
    layers = [types[node.input[1]] for node in model.graph.node if node.op_type == "Conv"]
    assert layers.count(onnx.TensorProto.FLOAT16) >= 10
    assert check_parity(StrictArithmetic(model), read_references(bundle), "fp16").failures == []


def test_fp16_sums_do_not_overflow_on_a_bright_frame():
    exact = with_fixed_size(graph_with_weights(load_weights(None, "direct")), 320, 240)
    presets = np.random.default_rng(0).uniform(0.9, 1, (1, 15, 240, 320)).astype(np.float32)
    assert presets[0, 0].sum() > 65504
    half = to_half_precision(exact)
    types = {value.name: value.type.tensor_type.elem_type for value in half.graph.value_info}
    sums = [node for node in half.graph.node if node.op_type in ("ReduceSum", "Softmax")]
    assert sums and all(types[node.output[0]] == onnx.TensorProto.FLOAT for node in sums)
    difference = StrictArithmetic(half).run(presets) - StrictArithmetic(exact).run(presets)
    assert np.abs(difference).mean() < 0.5 / 255


@pytest.mark.parametrize("mode", ["guided", "direct"])
def test_the_packaged_outputs_are_pytorchs(mode):
    pytest.importorskip("torch")
    weights, packaged = load_weights(None, mode), np.load(assets.outputs_path(mode))
    references, _ = with_pytorch(weights, reference_samples(weights, mode, PACKAGED_SIZE))
    assert packaged["weights_sha256"] == weights.sha256(), "run scripts/record_outputs.py"
    assert np.abs([output for _, output in references] - packaged["outputs"]).max() < 1e-4


def test_calibration_has_not_seen_the_references():
    calibration, reference = (
        {still.rows.tobytes(): name for name, still in packaged_frames(purpose)}
        for purpose in ("calibration", "reference")
    )
    assert not calibration.keys() & reference.keys()
    assert {"black", "clipped", "single colour"} <= set(reference.values())


def test_calibration_sees_the_very_tensors_that_run_live(tmp_path, monkeypatch):
    clip = write_clip(tmp_path / "clip.raw", 3)
    sensor, live = wbedge.read_sensor(Path(__file__).parent / "released/sensor-1.json"), []
    readout = wbedge.Readout(is_whole=True)
    corrector = wbedge.create_corrector(
        (96, 64), "SRGGB10", sensor=sensor, readout=readout, estimate_every=1
    )
    engine, run = corrector.network.engine, corrector.network.engine.run
    monkeypatch.setattr(engine, "run", lambda presets: live.append(presets[0]) or run(presets))
    for frame in clip:
        corrector.correct(frame)
    frames = user_frames([tmp_path], InputOptions(sensor, (96, 64), "SRGGB10", readout=readout))
    samples = [make_sample(*f, "guided", corrector.network.preprocessing, (32, 32)) for f in frames]
    assert np.array_equal([sample.presets for sample in samples], live)


def test_int8_from_the_users_frames(cli, monkeypatch):
    os.mkdir("data")
    write_clip("data/clip.raw", 5)
    write_photo("data/photo.jpg")
    cli("export", "--target", "onnx", "--precision", "int8", "--data", "data", *CLIP, "-o", "mine")
    assert manifest_of("mine")["provenance"]["calibration"]["user_frames"] == 6
    cli("parity", "mine")

    # The whole packaged set already spans these frames; one frame of it does not.
    one = [next(packaged_frames("calibration"))]
    monkeypatch.setattr("wbedge.export.int8.packaged_frames", lambda purpose: one)
    cli("export", "--target", "onnx", "--precision", "int8", "-o", "narrow")
    cli("export", "--target", "onnx", "--precision", "int8", "--data", "data", *CLIP, "-o", "wider")
    assert contents("wider")["model.onnx"] != contents("narrow")["model.onnx"]


@pytest.mark.parametrize("precision", ["fp16", "int8"])
def test_the_authors_checkpoint_exports(cli, data, precision):
    checkpoint = data / "checkpoints/transformerwb_sony_rgb_lsmi.pth"
    cli("export", "--target", "onnx", "--precision", precision, "--model", checkpoint, "-o", "b")
    assert manifest_of("b")["preprocessing"]["exposure"] == "linear"
    cli("parity", "b")


@pytest.mark.parametrize("options", [(), ("--mode", "direct", "--size", "120x70")])
def test_the_printed_commands_work_without_pytorch(without, tmp_path, options):
    exported = without(["torch"], "export", "--target", "onnx", "-o", "my bundle", *options)
    assert exported.returncode == 0, exported.stderr
    write_clip(tmp_path / "clip.raw", 2, *((120, 70) if options else (1920, 1080)))
    commands = [shlex.split(line) for line in exported.stdout.splitlines() if line.startswith("  ")]
    assert [command[1] for command in commands] == ["parity", "profile", "run"]
    for command in commands:
        done = without(["torch", "onnx"], *command[1:])
        assert done.returncode == 0, done.stderr
        assert done.stdout.startswith("model my bundle")


@pytest.mark.parametrize(
    ("arguments", "advice"),
    [
        (("--precision", "int8", "--data", "empty"), "holds no"),
        (("--precision", "int8", "--data", "absent"), "check the path"),
        (("--data", "empty"), "--precision int8"),
        (("--mode", "direct"), "--size"),
        (("--mode", "direct", "--size", "9000x9000"), "4096x3072"),
        (("--model", "absent.pth"), "absent.pth"),
    ],
)
def test_a_failed_export_leaves_the_bundle_whole(cli, bundles, arguments, advice):
    os.mkdir("empty")
    before = contents(shutil.copytree(bundles("guided", "fp32"), "b"))
    assert advice in cli("export", "--target", "onnx", "-o", "b", *arguments, fails=True)
    assert contents("b") == before


def test_only_bundles_are_replaced_and_other_files_stay(cli, bundles):
    os.mkdir("work")
    Path("work/manifest.json").write_text("{}")
    assert "not a bundle" in cli("export", "--target", "onnx", "-o", "work", fails=True)
    assert contents("work") == {"manifest.json": b"{}"}

    shutil.copytree(bundles("guided", "fp32"), "b")
    Path("b/notes.txt").write_text("mine")
    cli("export", "--target", "onnx", "--precision", "fp16", "-o", "b")
    assert read_bundle(Path("b")).manifest.precision == "fp16" and os.path.exists("b/notes.txt")
