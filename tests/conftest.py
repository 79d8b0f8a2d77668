import json
import os
import shutil
import signal
import subprocess
import sys
from functools import cache
from pathlib import Path

import pytest
from hypothesis import settings

import wbedge  # noqa: F401 - turns telemetry off before any test imports an SDK

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data():
    """Other people's real data, which the repository may not hold."""
    if not (folder := os.environ.get("WBEDGE_DATA")):
        pytest.skip("set WBEDGE_DATA to the real data sets; see docs/development.md")
    return Path(folder).resolve()


@pytest.fixture
def cli(tmp_path, monkeypatch, capfd):
    """Run `wbedge ARGS` in this process, in an empty folder. Returns all that it printed."""
    from wbedge.cli.main import main

    monkeypatch.chdir(tmp_path)

    def run(*arguments, fails=False):
        monkeypatch.setattr(sys, "argv", ["wbedge", *map(str, arguments)])
        handler = signal.getsignal(signal.SIGTERM)
        capfd.readouterr()
        with pytest.raises(SystemExit) as ended:
            main()
        signal.signal(signal.SIGTERM, handler)
        printed = "".join(capfd.readouterr())
        assert bool(ended.value.code) == fails, printed
        assert not list(tmp_path.rglob(".wbedge-*")), "a temporary file was left behind"
        return printed

    return run


@pytest.fixture
def without(tmp_path):
    """Run `wbedge ARGS` in a new process in which some packages cannot be imported."""

    def run(packages, *arguments):
        code = (
            f"import sys; sys.modules.update(dict.fromkeys({packages!r})); import wbedge.__main__"
        )
        command = [sys.executable, "-c", code, *map(str, arguments)]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)

    return run


@pytest.fixture(scope="session")
def bundles(tmp_path_factory):
    """The shipped model's bundle for a mode, precision and target. Copy it before changing it."""
    from wbedge.api import load_weights
    from wbedge.export.bundle import export_bundle

    folder = tmp_path_factory.mktemp("bundles")

    @cache
    def bundle(mode, precision, target="onnx"):
        path = folder / f"{mode}-{target}-{precision}"
        if target == "onnx":
            export_bundle(path, load_weights(None, mode), target, precision, mode, (96, 64))
            return path
        # Calibration is slow, and a test checks that targets differ only in their manifest.
        manifest = shutil.copytree(bundle(mode, precision), path) / "manifest.json"
        manifest.write_text(json.dumps(json.loads(manifest.read_text()) | {"target": target}))
        return path

    return bundle
