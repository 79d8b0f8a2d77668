import json
from pathlib import Path

import numpy as np
import pytest

from wbedge.api import load_weights
from wbedge.errors import ModelError
from wbedge.files import assets
from wbedge.files.weights import write_weights


def test_round_trip_under_any_name(tmp_path):
    shipped = load_weights(None, "direct")
    write_weights(tmp_path / "mine.pth", shipped)
    again = load_weights(tmp_path / "mine.pth", "direct")
    assert (again.sha256(), again.preprocessing) == (shipped.sha256(), shipped.preprocessing)


@pytest.mark.parametrize(
    ("change", "advice"),
    [
        ({"wbedge": np.array(json.dumps({"version": 2}))}, "upgrade wbedge"),
        ({"wbedge": np.array("[]")}, "not a wbedge weights file"),
        ({"conv1.bias": np.zeros(14, np.float32)}, "conv1.bias"),
        ({"conv1.bias": np.full(15, np.nan, np.float32)}, "NaN"),
        ({"conv1.bias": np.array([print], object)}, "not a whole weights file"),
    ],
)
def test_wrong_contents(tmp_path, change, advice):
    np.savez(tmp_path / "w.npz", **(dict(np.load(assets.weights_path("guided"))) | change))
    with pytest.raises(ModelError, match=advice):
        load_weights(tmp_path / "w.npz", "guided")


def test_damage_is_refused_or_harmless(tmp_path):
    whole = assets.weights_path("guided").read_bytes()
    rng, path = np.random.default_rng(0), tmp_path / "w.npz"
    for position in [*rng.integers(len(whole), size=100), *range(len(whole) - 200, len(whole))]:
        path.write_bytes(whole[:position] + bytes([whole[position] ^ 255]) + whole[position + 1 :])
        try:
            assert load_weights(path, "guided").sha256() == load_weights(None, "guided").sha256()
        except ModelError as error:
            assert "w.npz" in str(error)


def test_format_1_still_opens():
    weights = load_weights(Path(__file__).parent / "released/bundle-1/weights.npz", "guided")
    assert sum(tensor.size for tensor in weights.tensors.values()) == 7928
