"""`wbedge run`."""

import gc
import time
from contextlib import ExitStack, closing
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument

from wbedge.cli import console, options
from wbedge.cli import run_options as own
from wbedge.errors import InputError

if TYPE_CHECKING:
    from wbedge.runtime.preview.views import Views
    from wbedge.runtime.sinks.sink import Sink
    from wbedge.runtime.stream import Stream
    from wbedge.runtime.vitals import Vitals


def run(
    source: Annotated[
        Path | None,
        Argument(help="A clip, video or folder of frames; - for standard input; or a camera."),
    ] = None,
    camera: own.Camera = False,
    output: own.Outputs = None,
    size: options.Size = None,
    format: options.Format = None,
    stride: options.Stride = None,
    shift: own.Shift = None,
    black: options.Black = None,
    white: options.White = None,
    sensor: options.Sensor = None,
    crop: options.Crop = None,
    model: options.Model = None,
    mode: options.Mode = None,
    engine: options.Engine = None,
    render_on: options.RenderOn = None,
    bin: options.Bin = 1,
    flip: options.Flip = None,
    threads: options.Threads = None,
    frames: own.Frames = None,
    loop: own.Loop = False,
    fps: own.Fps = None,
    estimate_every: own.EstimateEvery = None,
    exposure: own.Exposure = None,
    gain: own.Gain = None,
    flicker: own.Flicker = None,
    reconnect: own.Reconnect = False,
    gains: own.Gains = None,
    lock_after: own.LockAfter = None,
    save_gains: own.SaveGains = None,
    save_sensor: own.SaveSensor = None,
    segment: own.Segment = None,
    bitrate: own.Bitrate = None,
    preview: own.Preview = False,
    preview_port: own.PreviewPort = None,
    report: options.Report = None,
) -> None:
    """Correct a camera, or a stream of frames."""
    from wbedge import api
    from wbedge.cli import run_messages
    from wbedge.files.outputs import OutputGuard, write_json
    from wbedge.runtime.interrupts import stop_on_signal
    from wbedge.runtime.sinks.catalogue import STANDARD_OUTPUT, plan_outputs
    from wbedge.runtime.sinks.sink import OutputSettings
    from wbedge.runtime.sinks.v4l2_output import is_video_node
    from wbedge.runtime.sinks.writers import open_outputs
    from wbedge.runtime.vitals import Vitals

    camera = camera or (source is not None and is_video_node(source))
    if source is None and not camera:
        raise InputError("give a file to read, - for standard input, or --camera")
    own.check_for_source(camera, loop, exposure, gain, flicker, reconnect)
    outputs = output or []
    aside = STANDARD_OUTPUT in outputs
    field = None if gains is None else api.read_gains(gains)
    bits_per_second = own.parse_bitrate(bitrate)
    common = {
        **{"size": size and options.parse_size(size), "format": format, "stride": stride},
        **{"black": black, "white": white, "sensor": sensor, "fps": fps, "frames": frames},
        **{"model": model, "mode": mode, "engine": engine, "threads": threads},
        **{"bin": bin, "flip": flip or "", "estimate_every": estimate_every, "shift": shift},
        "readout": options.parse_crop(crop),
        "render_on": render_on,
    }
    with ExitStack() as opened:
        server = None
        if preview or preview_port is not None or (camera and not outputs):
            from wbedge.runtime.preview.server import PreviewServer

            port = own.DEFAULT_PORT if preview_port is None else preview_port
            server = opened.enter_context(closing(PreviewServer(port)))
        if camera:
            console.prepare_kernels()
            controls = {"exposure_us": exposure, "gain": gain, "flicker_hz": flicker}
            stream = api.open_camera(source, reconnect=reconnect, **controls, **common)  # type: ignore[arg-type]
        else:
            stream = api.open_stream(source, loop=loop, **common)  # type: ignore[arg-type]
        corrector = opened.enter_context(stream).corrector
        if field or save_gains or lock_after is not None:
            corrector.check_guided()
        if field:
            corrector.lock(field)
        if save_sensor:
            corrector.estimated_sensor()

        guard = OutputGuard([*stream.source.files, sensor, model, gains])
        for path in filter(None, (report, save_gains, save_sensor)):
            guard.check(path)
        settings = OutputSettings(
            *(stream.source.fps, corrector.workers.count, stream.is_live, stream.length == 1),
            *(segment, bits_per_second),
        )
        planned = plan_outputs(outputs, settings, guard)
        run_messages.introduce(stream, black, aside)
        console.prepare_kernels()
        views = run_messages.start_preview(server, stream, aside) if server else None
        vitals = Vitals(stream)
        opened.enter_context(stop_on_signal(stream.stop))
        started = time.perf_counter()
        try:
            with open_outputs(planned, settings.threads, lambda: stream.is_interrupted) as write:
                _pump(stream, write, views, vitals, lock_after)
        finally:
            # Gains are worth keeping when the camera fails too.
            if save_gains and stream.delivered:
                api.write_gains(save_gains, corrector.gain_field())
            if save_sensor and vitals.statuses["ok"]:
                api.write_sensor(save_sensor, corrector.estimated_sensor())
        if save_sensor and not vitals.statuses["ok"]:
            raise InputError(
                f"no frame could be judged, so {save_sensor} was not written; give light"
            )
        figures = run_messages.conclude(stream, vitals, time.perf_counter() - started, outputs)
        if report:
            write_json(report, figures)


def _pump(
    stream: "Stream",
    write: "Sink",
    views: "Views | None",
    vitals: "Vitals",
    lock_after: float | None,
) -> None:
    # A full collection over the imported modules would stall a frame for tens of milliseconds.
    gc.freeze()
    lock_at_s = None
    for frame in stream if stream.is_live else console.progress(stream, stream.length, "frame"):
        write(frame.picture, frame.timestamp_s)
        if views:
            views.show(frame)
        if line := vitals.count(frame):
            console.note(line)
        if lock_after is not None:
            lock_at_s = frame.timestamp_s + lock_after if lock_at_s is None else lock_at_s
            if frame.timestamp_s >= lock_at_s and frame.status == "ok":
                stream.corrector.lock()
                lock_after = None
    if not stream.delivered:
        raise KeyboardInterrupt
