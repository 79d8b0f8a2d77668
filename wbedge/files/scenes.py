"""Scene files: linear thumbnails from one camera, each with its measured light. Room files."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from wbedge.errors import InputError
from wbedge.files.archives import read_arrays
from wbedge.files.pi_tuning import read_pi_tuning
from wbedge.imaging.arrays import Bytes, Floats
from wbedge.imaging.sensor import D65_KELVIN, ILLUMINANT_A_KELVIN, SensorProfile

_MATRIX_KEYS = {"xyz_to_camera_a": ILLUMINANT_A_KELVIN, "xyz_to_camera_d65": D65_KELVIN}
_KEYS = ("sqrt_rgb", "illuminant", *_MATRIX_KEYS)
_HELD_OUT_EVERY = 20


@dataclass(frozen=True, eq=False)
class CameraScenes:
    name: str
    sensor: SensorProfile
    sqrt_rgb: Bytes
    """N x H x W x 3: 255 times the square root of linear camera RGB, 0 where masked."""
    lights: Floats
    """N x 3 camera RGB of each scene's light, G = 1."""
    scene_names: np.ndarray

    def __len__(self) -> int:
        return len(self.lights)

    def balanced(self, index: int) -> Floats:
        """One scene under white light: H x W x 3 linear camera RGB."""
        linear = np.square(self.sqrt_rgb[index] / np.float32(255), dtype=np.float32)
        return np.asarray(linear / self.lights[index])

    def subset(self, chosen: np.ndarray) -> "CameraScenes":
        arrays = self.sqrt_rgb, self.lights, self.scene_names
        return CameraScenes(self.name, self.sensor, *(array[chosen] for array in arrays))


@dataclass(frozen=True, eq=False)
class Rooms:
    name: str
    lamps: np.ndarray
    """N x L x H x W x 3 linear sRGB: each room under each of its white lamps alone."""

    def __len__(self) -> int:
        return len(self.lamps)

    def subset(self, chosen: np.ndarray) -> "Rooms":
        return Rooms(self.name, self.lamps[chosen])


def held_out(count: int) -> np.ndarray:
    """Which of `count` items are for validation, where the data does not say."""
    return np.asarray(np.arange(count) % _HELD_OUT_EVERY == 0)


def read_scene_file(path: Path) -> CameraScenes | Rooms:
    arrays = read_arrays(path, InputError, "scene file")
    if "lamps" in arrays:
        return _rooms(arrays["lamps"], path)
    tuning = path.parent / "tunings" / f"{path.stem}.json"
    needed = _KEYS[:2] if tuning.exists() else _KEYS
    if missing := [key for key in needed if key not in arrays]:
        raise InputError(
            f"{path} lacks {', '.join(missing)}; a scene file holds {', '.join(_KEYS)}"
        )
    pictures, lights = arrays["sqrt_rgb"], arrays["illuminant"]
    if pictures.dtype != np.uint8 or pictures.shape[3:] != (3,) or not pictures.size:
        raise InputError(f"sqrt_rgb in {path} must be N x H x W x 3 uint8, not {pictures.shape}")
    if lights.shape != (len(pictures), 3) or not _are_finite(lights) or (lights <= 0).any():
        raise InputError(f"illuminant in {path} must hold three positive numbers for each scene")
    sensor = read_pi_tuning(tuning) if tuning.exists() else _sensor(arrays, path)
    names = arrays.get("name", np.empty(0))
    names = names if names.shape == (len(lights),) else np.arange(len(lights))
    lights = (lights / lights[:, 1:2]).astype(np.float32)
    return CameraScenes(path.stem, sensor, pictures, lights, names)


def _sensor(arrays: dict[str, np.ndarray], path: Path) -> SensorProfile:
    matrices = {kelvin: arrays[key] for key, kelvin in _MATRIX_KEYS.items()}
    if any(matrix.shape != (3, 3) or not _are_finite(matrix) for matrix in matrices.values()):
        raise InputError(f"the xyz_to_camera matrices in {path} must be 3 x 3 finite numbers")
    return SensorProfile.from_matrices(path.stem, matrices)


def _rooms(lamps: np.ndarray, path: Path) -> Rooms:
    if lamps.shape[4:] != (3,) or not lamps.size or not _are_finite(lamps) or (lamps < 0).any():
        raise InputError(f"lamps in {path} must be N x L x H x W x 3 numbers, none negative")
    return Rooms(path.stem, lamps)


def _are_finite(array: np.ndarray) -> bool:
    return array.dtype.kind in "fiu" and bool(np.isfinite(array).all())
