"""Whatever `--sensor` names."""

import os
from pathlib import Path

from wbedge.errors import InputError
from wbedge.files import profiles
from wbedge.files.camera_raw import read_raw_sensor
from wbedge.files.inputs import read_json
from wbedge.files.pi_tuning import parse_pi_tuning
from wbedge.imaging.sensor import SensorProfile


def read_sensor(path: str | os.PathLike[str]) -> SensorProfile:
    """Our profile, a Raspberry Pi tuning file, or what a RAW or DNG file says of its camera."""
    path = Path(path)
    if path.suffix.lower() != ".json":
        return read_raw_sensor(path)
    content = read_json(path)
    keys = content.keys() if isinstance(content, dict) else set()
    if "format" in keys and content["format"] == profiles.FORMAT:
        return profiles.parse_profile(content, path.name)
    if "algorithms" in keys or "rpi.black_level" in keys:
        return parse_pi_tuning(content, path.name)
    raise InputError(
        f"{path} is neither a wbedge sensor profile nor a Raspberry Pi tuning file; make a profile "
        "with `wbedge calibrate`"
    )
