"""Bundles: a folder with a manifest, one static ONNX graph, and references for parity."""

import hashlib
import json
import shutil
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Literal, get_args

from wbedge.errors import ModelError, OutputError
from wbedge.files.outputs import check_writable, output_errors, temporary_beside
from wbedge.imaging.presets import PRESET_CHANNELS, PRESET_KELVINS, Mode, Preprocessing

Target = Literal["jetson", "cuda", "cpu", "npu", "onnx"]
Precision = Literal["fp32", "fp16", "int8"]

FORMAT_VERSION = 1
MANIFEST = "manifest.json"
GRAPH = "model.onnx"
REFERENCES = "references.npz"
WEIGHTS = "weights.npz"
FILES = (GRAPH, REFERENCES, WEIGHTS)
INPUT_NAME, OUTPUT_NAME = "presets", "corrected"
_FORMAT = "wbedge-bundle"
_REMEDY = "copy the whole folder again, or make a new one with `wbedge export`"


@dataclass(frozen=True)
class Manifest:
    target: Target
    precision: Precision
    mode: Mode
    input_size: tuple[int, int]
    """Width and height."""
    preprocessing: Preprocessing
    provenance: Mapping[str, Any]
    """Weights, calibration, opset and tools: for people, and never needed to run."""


@dataclass(frozen=True)
class Bundle:
    path: Path
    manifest: Manifest
    hashes: Mapping[str, str]

    def read(self, name: str) -> bytes:
        """One of the bundle's files, checked against the manifest."""
        try:
            content = (self.path / name).read_bytes()
        except OSError as cause:
            raise ModelError(
                f"cannot read {self.path / name}: {cause.strerror}; {_REMEDY}"
            ) from cause
        if hashlib.sha256(content).hexdigest() != self.hashes[name]:
            raise ModelError(f"{self.path / name} does not match the manifest's hash; {_REMEDY}")
        return content


def read_bundle(path: Path) -> Bundle:
    if not path.is_dir():
        raise ModelError(f"{path} is not a bundle; give a folder that `wbedge export` wrote")
    try:
        content = json.loads((path / MANIFEST).read_bytes())
        if content["format"] != _FORMAT:
            raise ValueError(f"its format is {content['format']}")
        if content["version"] > FORMAT_VERSION:
            raise ModelError(
                f"{path} is in bundle format {content['version']} and this wbedge reads up to "
                f"{FORMAT_VERSION}; upgrade wbedge here, or export with this version"
            )
        hashes = {name: str(content["sha256"][name]) for name in FILES}
        bundle = Bundle(path, _parse_manifest(content), hashes)
    except OSError as cause:
        raise ModelError(f"cannot read {path / MANIFEST}: {cause.strerror}; {_REMEDY}") from cause
    except (KeyError, TypeError, ValueError) as cause:
        raise ModelError(f"{path / MANIFEST} is damaged ({cause!r}); {_REMEDY}") from cause
    for name in FILES:
        bundle.read(name)
    return bundle


def _parse_manifest(content: dict[str, Any]) -> Manifest:
    for key, choices in (("target", Target), ("precision", Precision), ("mode", Mode)):
        if content[key] not in get_args(choices):
            raise ValueError(f"unknown {key} {content[key]}")
    settings = dict(content["preprocessing"])
    if list(settings.pop("presets").items()) != list(PRESET_KELVINS.items()):
        raise ValueError("it expects other presets than this wbedge renders")
    preprocessing = Preprocessing(**settings)
    _, _, height, width = map(int, content["input_shape"])
    if content["mode"] == "guided" and {width, height} != {preprocessing.thumbnail_size}:
        raise ValueError("its input shape is not its thumbnail size")
    return Manifest(
        content["target"],
        content["precision"],
        content["mode"],
        (width, height),
        preprocessing,
        dict(content["provenance"]),
    )


def check_bundle_destination(path: Path) -> None:
    """Only an empty folder or an earlier bundle may be written over."""
    with output_errors(path):
        if path.exists() and not (path.is_dir() and (_is_bundle(path) or not any(path.iterdir()))):
            raise OutputError(f"{path} exists and is not a bundle; give -o a new or empty folder")
    check_writable(path / MANIFEST)


def write_bundle(path: Path, manifest: Manifest, files: Mapping[str, bytes]) -> None:
    """Write all files aside, then move them in. Other files in an earlier bundle stay."""
    check_bundle_destination(path)
    width, height = manifest.input_size
    content = {
        "format": _FORMAT,
        "version": FORMAT_VERSION,
        "target": manifest.target,
        "precision": manifest.precision,
        "mode": manifest.mode,
        "input_shape": [1, PRESET_CHANNELS, height, width],
        "output_shape": [1, 3, height, width],
        "preprocessing": {"presets": PRESET_KELVINS, **asdict(manifest.preprocessing)},
        "sha256": {name: hashlib.sha256(data).hexdigest() for name, data in files.items()},
        "provenance": manifest.provenance,
    }
    files = {**files, MANIFEST: json.dumps(content, indent=2).encode() + b"\n"}
    replacing = path.exists()
    staging = temporary_beside(path / "new" if replacing else path.absolute())
    try:
        with output_errors(path):
            staging.mkdir(parents=True)
            for name, data in files.items():
                (staging / name).write_bytes(data)
            if not replacing:
                staging.rename(path)
                return
            for name in files:
                (staging / name).replace(path / name)
    finally:
        shutil.rmtree(staging, ignore_errors=True)


def _is_bundle(path: Path) -> bool:
    try:
        return bool(json.loads((path / MANIFEST).read_bytes())["format"] == _FORMAT)
    except (OSError, KeyError, TypeError, ValueError):
        return False
