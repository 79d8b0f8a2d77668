"""The half of `compile_for_npu.sh` that runs under Wine: SETTINGS.json GRAPH.onnx..."""

import json
import sys
from pathlib import Path

import openvino

settings, *graphs = map(Path, sys.argv[1:])
core = openvino.Core()
for graph in graphs:
    for platform in ("3720", "4000", "5010"):
        offline = {"NPU_PLATFORM": platform, "NPU_COMPILER_TYPE": "PLUGIN"}
        model = core.read_model(graph.read_bytes())
        compiled = core.compile_model(model, "NPU", json.loads(settings.read_bytes()) | offline)
        precision = compiled.get_property("INFERENCE_PRECISION_HINT").get_type_name()
        size = len(compiled.export_model().getvalue())
        print(f"{graph.parent} for NPU {platform}: {size} bytes, computing in {precision}")
