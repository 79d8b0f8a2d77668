"""Numba kernels. They check no bounds: callers in `wbedge.imaging` validate first."""
