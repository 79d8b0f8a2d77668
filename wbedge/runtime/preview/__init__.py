"""A page that shows a running stream."""
