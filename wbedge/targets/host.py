"""Facts about this computer, where it exposes them."""

import platform
import re
from contextlib import suppress
from functools import cache
from pathlib import Path


def read_system_file(path: Path) -> str:
    """The text of a file under /proc, /sys or /etc; empty where the board lacks it."""
    with suppress(OSError):
        return path.read_bytes().decode(errors="replace").strip("\0\n ")
    return ""


@cache
def cpu_name() -> str:
    board = read_system_file(Path("/proc/device-tree/model"))
    processor = re.search(r"model name\s*: (.+)", read_system_file(Path("/proc/cpuinfo")))
    return board or (processor[1] if processor else platform.machine())


def is_jetson(root: Path = Path("/")) -> bool:
    return (
        "nvidia,tegra" in read_system_file(root / "proc/device-tree/compatible")
        or (root / "etc/nv_tegra_release").exists()
    )


def power_mode(root: Path = Path("/")) -> str | None:
    """A Jetson's nvpmodel mode; elsewhere the CPU's frequency governor."""
    if mode := re.search(r"pmode:(\d+)", read_system_file(root / "var/lib/nvpmodel/status")):
        return f"nvpmodel {int(mode[1])}"
    governor = read_system_file(root / "sys/devices/system/cpu/cpu0/cpufreq/scaling_governor")
    return f"governor {governor}" if governor else None


def temperature_c(root: Path = Path("/")) -> float | None:
    """The hottest thermal zone."""
    zones = (read_system_file(zone) for zone in root.glob("sys/class/thermal/thermal_zone*/temp"))
    return max((int(zone) / 1000 for zone in zones if zone.isdigit()), default=None)
