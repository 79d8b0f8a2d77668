"""A furnished room with a window and a lamp, path-traced with Mitsuba one light at a time."""

import mitsuba as mi
import numpy as np

from wbedge.imaging.sensor import DAYLIGHT_KELVIN, generic_sensor

mi.set_variant("scalar_rgb")
Transform = mi.ScalarTransform4f

HOME_COLOURS = {
    "wall": (0.72, 0.72, 0.72),
    "floor": (0.30, 0.24, 0.19),
    "cloth": (0.75, 0.75, 0.75),
    "sofa": (0.09, 0.20, 0.30),
    "wood": (0.28, 0.15, 0.07),
    "orange": (0.85, 0.27, 0.03),
    "lemon": (0.80, 0.65, 0.06),
    "apple": (0.55, 0.04, 0.04),
    "lime": (0.22, 0.45, 0.06),
    "blue": (0.05, 0.14, 0.55),
    "plum": (0.28, 0.07, 0.33),
    "teal": (0.04, 0.40, 0.40),
    "grey": (0.35, 0.35, 0.35),
    "dark": (0.04, 0.04, 0.04),
}
HOME_VIEW = {"origin": (0.05, 1.42, 3.3), "target": (0.0, 0.98, 0.0), "fov": 66}
_BRIGHT = ("orange", "blue", "lemon", "apple", "teal", "cloth", "plum", "lime", "grey")


def render_lights(colours, view, size, samples):
    """The room under the window alone and under the lamp alone, both white: 2 x H x W x 3."""
    to_camera = np.linalg.inv(generic_sensor().matrix_at(DAYLIGHT_KELVIN))
    in_camera = {name: np.clip(to_camera @ rgb, 0, 0.95) for name, rgb in colours.items()}
    scenes = (_scene(in_camera, view, size, light) for light in ("window", "lamp"))
    return np.stack([np.array(mi.render(scene, spp=samples)) for scene in scenes])


def photograph(lights, window_kelvin, lamp_kelvin, lamp_strength=1.0):
    """Linear RGB as the generic camera would record it."""
    sensor = generic_sensor()
    window, lamp = lights
    lamp_colour = lamp_strength * sensor.neutral_at(lamp_kelvin)
    return window * sensor.neutral_at(window_kelvin) + lamp * lamp_colour


def _scene(colours, view, size, light):
    def paint(name):
        diffuse = {"type": "diffuse", "reflectance": {"type": "rgb", "value": list(colours[name])}}
        return {"type": "twosided", "bsdf": diffuse}

    def glow(source, radiance):
        emitter = {"type": "area", "radiance": {"type": "rgb", "value": radiance}}
        return {"emitter": emitter} if source == light else {}

    def box(name, centre, half):
        placed = Transform().translate(centre).scale(half)
        return {"type": "cube", "to_world": placed, "bsdf": paint(name)}

    def ball(name, centre, radius):
        return {"type": "sphere", "center": centre, "radius": radius, "bsdf": paint(name)}

    def tube(name, x, z, bottom, top, radius):
        ends = {"p0": (x, bottom, z), "p1": (x, top, z)}
        return {"type": "cylinder", **ends, "radius": radius, "bsdf": paint(name)}

    pane = Transform().translate((-2.19, 1.55, 0.35)).rotate((0, 1, 0), 90).scale((0.75, 0.6, 1))
    shapes = [
        box("wall", (0, 1.35, 1.7), (2.2, 1.35, 2.3)),
        box("floor", (0, 0, 1.7), (2.2, 0.01, 2.3)),
        {"type": "rectangle", "to_world": pane, "bsdf": paint("dark"), **glow("window", 5.0)},
        *(box("cloth", (-2.17, 1.55, z), (0.02, 0.62, 0.02)) for z in (-0.4, 0.35, 1.1)),
        *(box("cloth", (-2.17, y, 0.35), (0.02, 0.02, 0.77)) for y in (0.95, 1.55, 2.15)),
        ball("cloth", (1.5, 1.45, 0.65), 0.15) | glow("lamp", 22.0),
        tube("dark", 1.5, 0.65, 0, 1.3, 0.012),
        box("sofa", (0.7, 0.25, -0.2), (0.68, 0.2, 0.36)),
        box("sofa", (0.7, 0.6, -0.48), (0.68, 0.28, 0.1)),
        box("cloth", (1.1, 0.62, -0.3), (0.17, 0.16, 0.06)),
        box("lemon", (0.35, 0.6, -0.3), (0.16, 0.15, 0.06)),
        box("cloth", (0, 0.62, 1.25), (1.1, 0.015, 0.35)),
        *(tube("wood", x, z, 0, 0.61, 0.03) for x in (-1, 1) for z in (0.98, 1.52)),
        *(box("wood", (-1.15, y, -0.48), (0.55, 0.012, 0.12)) for y in (0.95, 1.4)),
        box("dark", (0.65, 1.6, -0.59), (0.4, 0.28, 0.012)),
        box("cloth", (0.65, 1.6, -0.585), (0.38, 0.26, 0.012)),
    ]
    for index, name in enumerate(("apple", "teal", "orange")):
        shapes.append(box(name, (0.43 + 0.22 * index, 1.6, -0.58), (0.08, 0.17, 0.012)))
    for index in range(18):
        shelf, place = divmod(index, 9)
        height = 0.1 + 0.012 * (index * 7 % 5)
        centre = (-1.6 + 0.3 * shelf + 0.072 * place, 0.962 + 0.45 * shelf + height, -0.48)
        shapes.append(box(_BRIGHT[index * (1 + shelf) % 9], centre, (0.03, height, 0.08)))
    for side in (-1, 1):
        for offset, name in enumerate(("orange", "lime", "apple", "blue")):
            place = (side * (0.2 + 0.17 * offset), 0.695, 1.38 - 0.13 * (offset % 2))
            shapes.append(ball(name, place, 0.06))
        shapes.append(ball("cloth", (side * 0.93, 0.735, 1.2), 0.1))

    camera = Transform().look_at(view["origin"], view["target"], (0, 1, 0))
    film = {"type": "hdrfilm", "width": size[0], "height": size[1], "rfilter": {"type": "gaussian"}}
    return mi.load_dict(
        {
            "type": "scene",
            "integrator": {"type": "path", "max_depth": 4},
            "sensor": {
                "type": "perspective",
                "fov": view["fov"],
                "to_world": camera,
                "film": film,
                "sampler": {"type": "multijitter"},
            },
            **{f"shape{index}": shape for index, shape in enumerate(shapes)},
        }
    )
