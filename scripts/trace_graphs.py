"""Write the packaged ONNX graphs from the PyTorch network. Run it after changing the network."""

import json
from typing import get_args

from wbedge.export.tracing import trace_graph
from wbedge.files import assets

shapes = {}
for name in get_args(assets.GraphName):
    graph = trace_graph(name)
    assets.graph_path(name).write_bytes(graph.SerializeToString())
    shapes[name] = {tensor.name: list(tensor.dims) for tensor in graph.graph.initializer}
(assets.FOLDER / "tensors.json").write_text(json.dumps(shapes) + "\n")
