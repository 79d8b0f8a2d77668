import numpy as np
import pytest
from frames import lit, read, reflectances
from PIL import Image

from wbedge.api import load_network, load_weights
from wbedge.correction.direct import fuse
from wbedge.correction.tiling import TILE_SIDE
from wbedge.files.assets import weights_path
from wbedge.imaging.field import FieldFitter
from wbedge.imaging.presets import PresetMaker
from wbedge.imaging.sensor import generic_sensor, srgb_sensor
from wbedge.imaging.workers import Workers

torch = pytest.importorskip("torch")

from wbedge.model.field import fit_log_gains  # noqa: E402
from wbedge.model.network import FusionNetwork  # noqa: E402


def pytorch_output(weights, presets):
    with torch.no_grad():
        return FusionNetwork.from_tensors(weights.tensors)(torch.tensor(presets)).numpy()


def test_parameter_count():
    assert sum(parameter.numel() for parameter in FusionNetwork().parameters()) == 7928


@pytest.mark.parametrize("camera", ["sony", "nikon"])
def test_the_authors_outputs_are_reproduced(camera, data, cli):
    checkpoint = data / f"checkpoints/transformerwb_{camera}_rgb_lsmi.pth"
    expected = np.load(data / "checkpoints/expected.npz")
    output = pytorch_output(
        load_weights(checkpoint, "direct"), expected["presets"] / np.float32(255)
    )
    assert np.abs(output - expected[camera]).max() < 1e-4

    for letter, planes in zip("DSCTF", expected["presets"].reshape(5, 3, 87, 131), strict=True):
        Image.fromarray(planes.transpose(1, 2, 0)).save(f"scene_{letter}_CS.png")
    cli("correct", ".", "-o", "out/", "--mode", "direct", "--model", checkpoint)
    assert np.abs(read("out/scene.png") - 255 * expected[camera][0].transpose(1, 2, 0)).max() < 0.51


def test_the_packaged_graph_is_the_network():
    presets = np.random.default_rng(0).random((1, 15, 32, 32), np.float32)
    expected = pytorch_output(load_weights(None, "guided"), presets)
    assert np.abs(load_network(None, "guided").engine.run(presets) - expected).max() < 1e-4


@pytest.mark.parametrize("size", [(1, 1), (7, TILE_SIDE + 1), (2 * TILE_SIDE + 3, TILE_SIDE + 30)])
@pytest.mark.parametrize("trained_for", ["guided", "direct"])
def test_pieces_equal_the_whole_picture(size, trained_for):
    scene = lit(reflectances(300, 300), 6500, 3000)[-size[0] :, : size[1]]
    presets, _, _ = PresetMaker(generic_sensor())(scene.transpose(2, 0, 1), "linear")
    network = load_network(weights_path(trained_for), "direct")
    assert network.is_pointwise == (trained_for == "direct")
    fuse(network, presets, Workers(None), pieced := np.empty((*size, 3), np.float32))
    whole = pytorch_output(load_weights(None, trained_for), presets[None])[0]
    assert np.abs(pieced.transpose(2, 0, 1) - whole).max() < 1e-4


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("sensor", [generic_sensor(), srgb_sensor()])
def test_the_fast_field_matches_the_differentiable_one(seed, sensor):
    rng = np.random.default_rng(seed)
    maker = PresetMaker(sensor)
    scene = lit(reflectances(32, 32, seed), *rng.uniform(3000, 8000, 2))
    scene *= sensor.neutral_at(5500) / generic_sensor().neutral_at(5500)
    if seed % 3 == 2:
        scene = rng.uniform(0.05, 0.5, 3) * scene**0.03  # Nearly one colour.
    scene[: 6 * seed + 2, :9] = 0
    presets, exposed, gains = made = maker(scene.transpose(2, 0, 1), "compressed")
    output = load_network(None, "guided").engine.run(presets[None])[0]
    inputs = (output, exposed, np.linalg.inv(maker.daylight_matrix), maker.is_for_srgb)
    expected = fit_log_gains(*(torch.tensor(array)[None] for array in inputs))[0].numpy()
    fast = FieldFitter(maker)(output, made) - np.log(gains[::2, None, None])
    assert np.abs(fast - expected).max() < 1e-4


def test_a_checkpoint_cannot_run_code(cli, tmp_path):
    class Trap:
        def __reduce__(self):
            return open, (str(tmp_path / "sprung"), "w")

    torch.save({"att.conv1.weight": Trap()}, "trap.pth")
    assert "plain state dict" in cli("demo", "--model", "trap.pth", fails=True)
    assert not (tmp_path / "sprung").exists()


def test_another_networks_checkpoint_is_refused(cli):
    torch.save(torch.nn.Linear(2, 2).state_dict(), "other.pth")
    assert "is not this network" in cli("demo", "--model", "other.pth", fails=True)
