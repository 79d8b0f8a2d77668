"""Inputs and ranges for INT8 quantisation."""
