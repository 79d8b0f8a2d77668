"""Relighting, losses and the training loop, in PyTorch."""
