# ONNX Runtime has no build for Python 3.15 yet. A board uses the Python that it has.
PYTHON ?= $(shell python$$(cat .python-version) -c "import sys; print(sys.executable)" 2>/dev/null || echo python3)

.PHONY: demo test lint bench

demo: .venv/ready
	.venv/bin/wbedge demo

test: .venv/ready-dev
	.venv/bin/pytest

lint: .venv/ready-dev
	.venv/bin/ruff check .
	.venv/bin/ruff format --check .
	.venv/bin/mypy
	.venv/bin/lint-imports

bench: .venv/ready-dev
	.venv/bin/python benchmarks/speed.py

.venv/ready: pyproject.toml
	$(PYTHON) -m venv .venv
	.venv/bin/pip install --editable .
	touch $@

.venv/ready-dev: .venv/ready
	.venv/bin/pip install --editable '.[dev]'
	touch $@
