import csv
import json
from pathlib import Path

import numpy as np
import pytest
from data_sets import LAYOUTS, write_pairs, write_scenes
from frames import CLIP, read, write_clip
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from wbedge.api import load_weights
from wbedge.evaluation.explanation import pseudo_weights
from wbedge.evaluation.scores import summarise
from wbedge.imaging.kernels.hull import nearest_blends


def summary():
    return json.loads(Path("wbedge-evaluation/summary.json").read_text())["groups"]


def test_the_metrics_match_colour_science_and_leave_out_the_chart(cli):
    colour = pytest.importorskip("colour")
    write_pairs(names=["=scene"])
    cli("evaluate", "data", "--no-match-exposure")
    truth, preset = (read(f"data/=scene_{tail}.png") for tail in ("G_AS", "T_CS"))
    pair = np.stack([truth, preset])[:, truth.any(axis=2)].astype(float)
    assert pair.shape[1] == 48 * 32 - 96
    labs = colour.XYZ_to_Lab(colour.sRGB_to_XYZ(pair / 255))
    units = pair / np.linalg.norm(pair, axis=2, keepdims=True)
    chroma = np.hypot(labs[..., 1], labs[..., 2]).mean(axis=1)
    ours = summary()["preset sets"]["methods"]["preset T"]
    assert ours["delta_e"]["mean"] == pytest.approx(colour.delta_E(*labs).mean(), rel=1e-3)
    assert ours["mse"]["mean"] == pytest.approx(np.mean((pair[0] - pair[1]) ** 2))
    assert ours["mae"]["mean"] == pytest.approx(np.degrees(np.arccos(units.prod(0).sum(1))).mean())
    assert ours["chroma_kept"] == pytest.approx(chroma[1] / chroma[0], rel=5e-3)
    with open("wbedge-evaluation/images.csv") as file:
        rows = list(csv.DictReader(file))
    assert len(rows) == 11 and rows[0]["image"] == "'=scene"
    assert read("wbedge-evaluation/worst.png").std() > 10


def test_the_trimean():
    assert summarise([0, 1, 2, 7, 100]) == {"mean": 22, "median": 2, "trimean": 3}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_each_layout_is_scored_and_the_oracles_beat_their_kinds(cli, layout):
    write_pairs(layout)
    cli("evaluate", "data")
    group = summary()["preset sets"]
    assert group["images"] == (1 if layout == "paper" else 3)
    errors = {name: figures["delta_e"]["mean"] for name, figures in group["methods"].items()}
    assert errors["best blend"] < min(errors[f"preset {letter}"] for letter in "DSCTF")
    assert errors["best global gain"] <= min(errors["grey world"], errors["shades of grey"])
    assert errors["guided"] < errors["best global gain"]


def test_scenes_and_a_bundle(cli, bundles):
    write_scenes("camera.npz", 4)
    printed = cli("evaluate", "camera.npz", "--model", bundles("guided", "fp16"))
    one, two = (group["methods"] for group in summary().values())
    assert "precision fp16" in printed and {"guided", "direct"} <= one.keys()
    assert one["best global gain"]["delta_e"]["mean"] < 0.5
    assert two["best global gain"]["delta_e"]["mean"] > 2


CODES = st.integers(0, 255).map(float)


@given(corners=arrays(float, (5, 3), elements=CODES), target=arrays(float, 3, elements=CODES))
def test_no_blend_is_nearer_than_the_best(corners, target):
    nearest = nearest_blends(corners[None], target[None])[0]
    # A point of a convex set is the nearest when no corner lies beyond it, seen from the target.
    assert ((corners - nearest) @ (target - nearest) < 1e-4).all()
    assert (corners.min(axis=0) - 1e-6 <= nearest).all()
    inside = np.array([0.1, 0.3, 0.2, 0.15, 0.25]) @ corners
    assert nearest_blends(corners[None], inside[None])[0] == pytest.approx(inside, abs=1e-3)


def test_a_point_above_a_flat_hull_drops_onto_it():
    square = np.array([[0, 0, 0], [9, 0, 0], [0, 9, 0], [9, 9, 0], [4, 4, 0]], float)
    targets = np.array([[2, 7, 5], [12, 3, 1.0]])
    assert nearest_blends(np.stack([square] * 2), targets) == pytest.approx(
        np.array([[2, 7, 0], [9, 3, 0]])
    )


def test_presets_that_clip_onto_one_line_still_have_a_best_blend():
    corners = np.full((1, 5, 3), 255.0)
    corners[0, :, 0], corners[0, 4, 2] = (221, 252, 240, 44, 157), 254
    target = np.array([[214, 255, 255.0]])
    assert nearest_blends(corners, target) == pytest.approx(target)


def test_pseudo_weights():
    presets = np.uint8([[0, 0, 0], [30, 40, 0], [0, 0, 150]]).reshape(3, 1, 1, 3)
    assert pseudo_weights(presets, presets[0]).ravel() == pytest.approx([0, 0.25, 0.75], abs=1e-9)


def test_explain(cli):
    write_pairs(names=["scene"])
    cli("explain", "data/scene_T_CS.png", "--pixel", "40,20", "--report", "r.json")
    cli("correct", "data", "-o", "out.png")
    (pixel,) = json.loads(Path("r.json").read_text())["pixels"]
    assert pixel["output"] == read("out.png")[20, 40].tolist()
    assert pixel["truth"] == read("data/scene_G_AS.png")[20, 40].tolist()
    assert read("scene-explained.png").shape[1] == 1700
    write_clip("frame.raw")
    assert "outside" in cli("explain", "frame.raw", *CLIP, "--pixel", "96,0", fails=True)
    cli("explain", "frame.raw", *CLIP, "--mode", "direct", "-o", "direct.jpg")


def test_the_shipped_model_beats_grey_world_on_a_left_out_data_set(data, cli):
    assert not any("nus" in name for name in load_weights(None, "guided").training["data"])
    cli("evaluate", *data.glob("scenes/nus-*.npz"), "--split", "val", "--mode", "guided")
    for group in summary().values():
        ours, grey_world = (
            group["methods"][m]["delta_e"]["mean"] for m in ("guided", "grey world")
        )
        assert ours < 0.7 * grey_world
