"""The controls of a V4L2 node or sub-device, put back as they were when it is closed."""

import os
from contextlib import suppress
from pathlib import Path

from linuxpy.video import device as v4l2
from linuxpy.video import raw

from wbedge.runtime.cameras.controls import Control, Controls, Limits

_UNUSABLE = raw.ControlFlag.DISABLED | raw.ControlFlag.HAS_PAYLOAD


class V4l2Controls(Controls):
    def __init__(self, path: Path) -> None:
        super().__init__()
        self._descriptor = os.open(path, os.O_RDWR | os.O_NONBLOCK | os.O_CLOEXEC | os.O_NOCTTY)
        self.refresh()

    def refresh(self) -> None:
        found = v4l2.iter_read_controls(self._descriptor)
        self._queries = {query.id: query for query in found if not query.flags & _UNUSABLE}

    def limits(self, control: Control) -> Limits | None:
        query = self._queries.get(control)
        return query and Limits(query.minimum, query.maximum, max(query.step, 1))

    def get(self, control: Control) -> int:
        return int(v4l2.get_controls_values(self._descriptor, [self._queries[control]])[0])

    def _write(self, control: Control, value: int) -> None:
        v4l2.set_controls_values(self._descriptor, [(self._queries[control], value)])

    def close(self) -> None:
        super().close()
        with suppress(OSError):
            os.close(self._descriptor)
