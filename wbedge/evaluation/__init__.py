"""Parity with PyTorch, and latency."""
