"""From weights to a bundle for one target and precision."""
