PYTHON ?= python3
ifeq ($(OS),Windows_NT)
BIN := .venv/Scripts
else
BIN := .venv/bin
endif

.PHONY: demo test lint docs bench

demo: .venv/product
	$(BIN)/gtfsrules apply sample_feeds/berlin -r rules/berlin -o build/berlin.zip --report build/berlin.html

test: .venv/tools
	$(BIN)/python -m pytest -q -n auto

lint: .venv/tools
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy --strict gtfsrules

docs: .venv/tools
	$(BIN)/python docs/generate.py

bench: .venv/tools
	$(BIN)/python -m benchmarks $(ARGS)

.venv/pyvenv.cfg:
	$(PYTHON) -m venv .venv

.venv/product: pyproject.toml | .venv/pyvenv.cfg
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --editable .
	@echo installed > $@

.venv/tools: pyproject.toml | .venv/pyvenv.cfg
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --editable ".[dev]"
	@echo installed > $@
