PYTHON ?= python3
PORT ?= 8000
# Where `make eval` and `make bench` find their data.
SHARED ?= ../shared
export SHARED
BIN := .venv/bin

.PHONY: demo test lint eval eval-quick bench faults lock

demo: .venv/installed
	$(BIN)/frontdesk demo --port $(PORT)

test: .venv/installed
	$(BIN)/pytest -n auto --maxprocesses 4

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

eval: .venv/installed
	$(BIN)/python -m evals $(ONLY)

eval-quick: .venv/installed
	$(BIN)/python -m evals --quick

bench: .venv/installed
	$(BIN)/python -m benchmarks $(ONLY)

faults: .venv/installed
	$(BIN)/python -m faults $(ARGS)

lock:
	uv pip compile --quiet --universal --python-version 3.11 --no-header --no-annotate \
		--all-extras --group dev pyproject.toml --output-file requirements.lock

.venv/installed: requirements.lock pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --no-deps --requirement requirements.lock
	$(BIN)/pip install --quiet --no-deps --editable .
	touch $@
