"""One engine interface over ONNX Runtime, OpenVINO and TensorRT."""
