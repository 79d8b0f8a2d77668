"""Array maths: frame layouts, colour, presets, the gain field and metrics. No file access."""
