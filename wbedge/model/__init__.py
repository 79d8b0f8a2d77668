"""The network and its differentiable gain field, in PyTorch."""
