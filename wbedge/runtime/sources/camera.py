"""A camera as a source that times out when silent, and can wait for it to come back."""

import logging
import time
from collections.abc import Generator

from wbedge.errors import CameraError, CameraLostError
from wbedge.runtime.cameras import discovery
from wbedge.runtime.cameras.camera import POLL_S, Camera, CameraRequest, silence_limit_s
from wbedge.runtime.sources.source import Captured, Source

_log = logging.getLogger(__name__)
_RETRY_S = 0.5


class CameraSource(Source):
    kind = "camera"

    def __init__(self, device: str | None, request: CameraRequest, reconnect: bool) -> None:
        self._device = device
        self._request = request
        self._reconnect = reconnect
        self._camera: Camera | None = None
        try:
            self._camera = self._open()
        except CameraLostError as error:
            self._note_loss(error)
            for _ in self._wait_for_camera(CameraLostError):
                pass
        assert self._camera
        camera = self._camera
        self.name, self.format, self.sensor = camera.name, camera.format, camera.sensor
        self.fps, self.notes = camera.fps, camera.notes

    def frames(self) -> Generator[Captured | None, None, None]:
        sequence = -1
        try:
            while self._camera:
                offset = None
                try:
                    for frame in self._read(self._camera):
                        if frame:
                            # Drivers count from 0 at each start, and some do not count at all.
                            offset = sequence + 1 - frame.sequence if offset is None else offset
                            sequence = max(frame.sequence + offset, sequence + 1)
                        yield frame and frame._replace(sequence=sequence)
                except CameraLostError as error:
                    self.close()
                    self._note_loss(error)
                    yield from self._wait_for_camera(CameraError)
                    self._check_unchanged()
        finally:
            self.close()

    def close(self) -> None:
        camera, self._camera = self._camera, None
        if camera:
            camera.close()

    def _open(self) -> Camera:
        device = self._device or discovery.default_camera()
        camera = discovery.open_camera(device, self._request)
        # It must be the same camera that comes back, whatever number it gets.
        self._device = discovery.lasting_name(device)
        return camera

    def _read(self, camera: Camera) -> Generator[Captured | None, None, None]:
        # Whatever has waited since the camera was opened is stale.
        camera.read(0)
        limit_s, heard_s = silence_limit_s(camera.fps), time.monotonic()
        while time.monotonic() - heard_s < limit_s:
            frame = camera.read(POLL_S)
            yield frame
            heard_s = time.monotonic() if frame else heard_s
        raise CameraLostError(f"{camera.name} sent no frame for {limit_s:.0f} s; check its cable")

    def _note_loss(self, error: CameraLostError) -> None:
        if not self._reconnect:
            raise CameraLostError(f"{error}. With --reconnect, wbedge waits for it") from error
        _log.warning("%s. Waiting for it", error)

    def _wait_for_camera(self, passing: type[CameraError]) -> Generator[None, None, None]:
        """A camera that is coming back may for a moment be busy, or not yet open to users."""
        while self._camera is None:
            yield None
            time.sleep(_RETRY_S)
            try:
                self._camera = self._open()
            except passing as error:
                _log.debug("%s", error)
        _log.warning("%s is connected", self._camera.name)

    def _check_unchanged(self) -> None:
        if self._camera and self._camera.format != self.format:
            raise CameraError(f"{self.name} came back in another mode; start wbedge again")
