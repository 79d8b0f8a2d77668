"""Correctors: frames in, pictures out. They are handed an engine and open no file."""
