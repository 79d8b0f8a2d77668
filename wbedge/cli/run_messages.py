"""What `wbedge run` says before and after a stream."""

import os
import socket
from collections.abc import Sequence
from typing import TYPE_CHECKING

from wbedge.cli import console
from wbedge.files.outputs import DISCARD
from wbedge.runtime.sinks.catalogue import STANDARD_OUTPUT
from wbedge.runtime.sources.files import ClipSource
from wbedge.runtime.stream import Stream
from wbedge.runtime.vitals import Vitals

if TYPE_CHECKING:
    from wbedge.runtime.preview.server import PreviewServer
    from wbedge.runtime.preview.views import Views


def introduce(stream: Stream, black: float | None, aside: bool) -> None:
    source = stream.source
    is_camera = source.kind == "camera"
    rate = f", {source.fps:.4g} fps" if is_camera else ""
    described = console.describe_input(source.format, source.sensor)
    corrector = stream.corrector
    console.say(f"{corrector.network}; frames on the {corrector.renders_on}", aside=aside)
    console.say(f"{source.name}: {described}{rate}", aside=aside)
    knows_black = is_camera or black is not None
    for note in (*source.notes, *console.input_notes(source.format, source.sensor, knows_black)):
        console.note(note)


def start_preview(server: "PreviewServer", stream: Stream, aside: bool) -> "Views":
    from wbedge.runtime.preview.views import Views

    server.start(views := Views(stream))
    port = server.server_address[1]
    login = f"{os.environ.get('USER', 'USER')}@{socket.gethostname()}"
    console.say(f"preview: http://127.0.0.1:{port}/", aside=aside)
    console.say(
        f"from another computer, first: ssh -L {port}:127.0.0.1:{port} {login}", aside=aside
    )
    return views


def conclude(
    stream: Stream, vitals: Vitals, seconds: float, outputs: Sequence[str]
) -> dict[str, object]:
    """Print the summary, and return the report."""
    source, done = stream.source, stream.delivered
    width, height = vitals.picture_size
    kept = [name for name in outputs if name != DISCARD]
    where = f", to {', '.join(kept)}" if kept else ", not saved; give -o to keep them"
    drops = f", {stream.dropped} dropped" if source.kind == "camera" else ""
    console.say(
        f"{done} frames of {width}x{height} at {done / seconds:.1f} fps{drops}"
        + ("" if kept and stream.is_live else where),
        aside=STANDARD_OUTPUT in outputs,
    )
    if held := vitals.statuses["dark"] + vitals.statuses["blown"]:
        console.note(f"{held} frames were too dark or blown to judge, and kept the last gains")
    leftover_bytes = 0
    if isinstance(source, ClipSource) and (leftover_bytes := source.clip.leftover_bytes):
        console.note(source.clip.leftover_note())
    return {
        "frames": done,
        "dropped": stream.dropped,
        "seconds": seconds,
        "fps": done / seconds,
        "latency_ms": vitals.latency_ms(),
        "width": width,
        "height": height,
        "dark_frames": vitals.statuses["dark"],
        "blown_frames": vitals.statuses["blown"],
        "leftover_bytes": leftover_bytes,
        "render_on": stream.corrector.renders_on,
        "threads": stream.corrector.workers.count,
        "sensor": source.sensor.name,
        **stream.corrector.network.summary(),
    }
