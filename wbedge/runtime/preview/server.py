"""Serving the preview to this computer alone."""

import json
import re
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Thread

from wbedge.errors import OutputError, WbedgeError
from wbedge.files.saved_gains import encode_gains
from wbedge.runtime.preview.views import Views

_FILES = {
    "/": ("page.html", "text/html; charset=utf-8"),
    "/page.css": ("page.css", "text/css"),
    "/page.js": ("page.js", "text/javascript"),
}
_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "default-src 'self'; img-src 'self' data:; frame-ancestors 'none'",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}
# Any port, since `ssh -L` may forward another. A site that points its own name here is refused.
_LOOPBACK_HOST = re.compile(r"(localhost|127\.0\.0\.1|\[::1\])(:[0-9]+)?")


class PreviewServer(ThreadingHTTPServer):
    """It takes its port at once, so that a clash shows before the camera is opened."""

    views: Views

    def __init__(self, port: int) -> None:
        self._thread: Thread | None = None
        try:
            super().__init__(("127.0.0.1", port), _Handler)
        except OSError as cause:
            raise OutputError(
                f"cannot serve the preview on port {port}: {cause.strerror}; give another with "
                "--preview-port"
            ) from cause

    def start(self, views: Views) -> None:
        self.views = views
        serve = partial(self.serve_forever, poll_interval=0.1)
        self._thread = Thread(target=serve, name="wbedge-preview", daemon=True)
        self._thread.start()

    def close(self) -> None:
        if self._thread:
            self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    server: PreviewServer
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    timeout = 30

    def handle(self) -> None:
        with suppress(ConnectionError):
            super().handle()

    def log_message(self, *arguments: object) -> None:
        pass

    def do_GET(self) -> None:
        views, path = self.server.views, self.path.partition("?")[0]
        routes: dict[str, tuple[Callable[[], bytes | None], str]] = {
            "/comparison.jpg": (views.comparison, "image/jpeg"),
            "/lights.png": (views.light_map, "image/png"),
            "/snapshot.png": (views.snapshot, "image/png"),
            "/gains.json": (lambda: encode_gains(views.corrector.gain_field()), "application/json"),
            "/figures.json": (self._figures, "application/json"),
        } | {
            route: (Path(__file__).with_name(name).read_bytes, kind)
            for route, (name, kind) in _FILES.items()
        }
        # The page itself holds nothing, so a link from anywhere may open it.
        self._answer(routes.get(path), path == "/" or self._is_from_own_page())

    def do_POST(self) -> None:
        corrector = self.server.views.corrector
        action = {"/lock": corrector.lock, "/unlock": corrector.unlock}.get(self.path)

        def act() -> bytes:
            assert action
            action()
            return self._figures()

        self.close_connection = True
        self._answer(action and (act, "application/json"), self._is_from_own_page())

    def _figures(self) -> bytes:
        return json.dumps(self.server.views.figures()).encode()

    def _is_from_own_page(self) -> bool:
        """Browsers say which site asks, and pages cannot forge it. Programs say nothing."""
        own = f"http://{self.headers.get('Host')}"
        site = self.headers.get("Sec-Fetch-Site", "none")
        return self.headers.get("Origin", own) == own and site in ("same-origin", "none")

    def _answer(self, route: tuple[Callable[[], bytes | None], str] | None, allowed: bool) -> None:
        if not allowed or not _LOOPBACK_HOST.fullmatch(self.headers.get("Host", "")):
            return self._send(HTTPStatus.FORBIDDEN)
        if route is None:
            return self._send(HTTPStatus.NOT_FOUND)
        try:
            content = route[0]()
        except WbedgeError as error:
            return self._send(HTTPStatus.CONFLICT, str(error).encode())
        if content is None:
            return self._send(HTTPStatus.SERVICE_UNAVAILABLE)
        return self._send(HTTPStatus.OK, content, route[1])

    def _send(self, status: HTTPStatus, content: bytes = b"", kind: str = "text/plain") -> None:
        self.send_response(status)
        described = {"Content-Type": kind, "Content-Length": str(len(content))}
        closing = {"Connection": "close"} if self.close_connection else {}
        for name, value in (_HEADERS | described | closing).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(content)
