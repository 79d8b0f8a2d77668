"""Feed a detector from a camera, or from the video file named on the command line.

However slow the detector is, a camera hands it the newest frame.
"""

import sys

import wbedge


def find_oranges(picture):
    """Stands in for your detector. A rule on colour holds only if the balance is right."""
    red, green, blue = picture[::4, ::4].transpose(2, 0, 1).astype(float)
    rows, columns = ((red > 120) & (green < 0.7 * red) & (blue < 0.6 * green)).nonzero()
    return (4 * int(columns.mean()), 4 * int(rows.mean())) if len(rows) else None


with wbedge.open_stream(sys.argv[1]) if sys.argv[1:] else wbedge.open_camera() as stream:
    for frame in stream:
        if frame.status != "dark":
            print(
                f"frame {frame.sequence} at {frame.timestamp_s:.3f} s:", find_oranges(frame.picture)
            )
    print(stream.dropped, "frames dropped")
