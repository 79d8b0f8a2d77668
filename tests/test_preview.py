import http.client
import io
import json
import os
import re
import shutil
import socket
import subprocess
import sys
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest
from frames import CLIP, cast_deg, write_clip
from PIL import Image

HOSTILE_NAME = "<img src=x onerror=alert(1)>.raw"


@pytest.fixture(scope="module")
def port(tmp_path_factory):
    folder = tmp_path_factory.mktemp("preview")
    write_clip(folder / HOSTILE_NAME)
    command = [sys.executable, "-m", "wbedge", "run", HOSTILE_NAME, *CLIP, "--loop"]
    command += ["--threads", "1", "--preview-port", "0"]
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, text=True) as process:
        try:
            printed = "".join(process.stdout.readline() for _ in range(4))
            port = int(re.search(r"http://127\.0\.0\.1:(\d+)/", printed)[1])
            assert f"ssh -L {port}:127.0.0.1:{port} " in printed
            yield port
        finally:
            process.terminate()
            process.communicate()
    assert process.returncode == 0


def ask(port, path, method="GET", **headers):
    connection = http.client.HTTPConnection("127.0.0.1", port, timeout=30)
    connection.request(method, path, headers={k.replace("_", "-"): v for k, v in headers.items()})
    response = connection.getresponse()
    return response.status, response.read()


def is_locked(port):
    return json.loads(ask(port, "/figures.json")[1])["locked"]


@pytest.fixture(scope="module")
def browser():
    playwright = pytest.importorskip("playwright.sync_api")
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("needs Chromium on the PATH")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=chromium)


def test_the_page_shows_the_stream_and_its_buttons_work(browser, port):
    page, errors = browser.new_page(), []
    page.on("pageerror", errors.append)
    page.on("console", lambda message: errors.append(message.text))
    page.goto(f"http://127.0.0.1:{port}/")
    page.locator("#lights[width='96']").wait_for()
    assert page.inner_text("#source") == HOSTILE_NAME and float(page.inner_text("#fps")) > 0

    def worse_cast(split):
        page.locator("#split").fill(split)
        shown = np.asarray(Image.open(io.BytesIO(page.locator("#picture").screenshot())))
        wall, quarter = shown[10 : len(shown) // 4, :, :3], shown.shape[1] // 4
        return max(cast_deg(wall[:, :quarter]), cast_deg(wall[:, -quarter:]))

    assert worse_cast("0") < 0.6 * worse_cast("100")
    page.get_by_role("button", name="Lock", exact=True).click()
    page.get_by_role("button", name="Unlock").wait_for()
    assert is_locked(port)
    page.get_by_role("button", name="Unlock").click()
    with page.expect_download() as download:
        page.get_by_text("Snapshot").click()
    assert Image.open(download.value.path()).size == (96, 64)
    assert not is_locked(port) and not errors
    page.close()


def test_another_sites_page_can_neither_see_nor_press(browser, port, tmp_path):
    (tmp_path / "index.html").write_text("<title>other</title>")
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as other:
        threading.Thread(target=other.serve_forever, daemon=True).start()
        page = browser.new_page()
        page.goto(f"http://127.0.0.1:{other.server_address[1]}/")
        attempts = """async (base) => {
            await fetch(base + "lock", {method: "POST", mode: "no-cors"}).catch(() => {});
            const frame = Object.assign(document.createElement("iframe"), {src: base});
            await new Promise((done) => { frame.onload = done; document.body.append(frame); });
            const image = Object.assign(new Image(), {src: base + "snapshot.png"});
            const tries = await Promise.allSettled([image.decode(), fetch(base + "figures.json")]);
            return tries.map((one) => one.status);
        }"""
        assert page.evaluate(attempts, f"http://127.0.0.1:{port}/") == ["rejected"] * 2
        assert not page.frames[1].locator("#lock").count()
        page.close()
        other.shutdown()
    assert not is_locked(port)


def test_other_hosts_origins_and_paths_are_refused(port):
    assert ask(port, "/comparison.jpg", Host="localhost:9000")[0] == 200
    assert ask(port, "/comparison.jpg", Host=f"rebound.example:{port}")[0] == 403
    assert ask(port, "/lock", "POST", Origin="http://other.example")[0] == 403
    assert ask(port, "/lock")[0] == ask(port, "/../server.py")[0] == 404
    assert not is_locked(port)


@pytest.mark.skipif(not os.path.exists("/proc/net/tcp"), reason="reads Linux's socket table")
def test_it_listens_on_loopback_only(port):
    with open("/proc/net/tcp") as table:
        listening = [row[1] for row in map(str.split, table) if row[3] == "0A"]
    assert [at for at in listening if at.endswith(f":{port:04X}")] == [f"0100007F:{port:04X}"]


def test_a_port_in_use(cli):
    write_clip("clip.raw")
    with socket.create_server(("127.0.0.1", 0)) as taken:
        arguments = ("--preview-port", taken.getsockname()[1])
        assert "--preview-port" in cli("run", "clip.raw", *CLIP, *arguments, fails=True)
