PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
PYTEST := PATH="$(abspath $(BIN)):$$PATH" $(BIN)/pytest --numprocesses auto --maxprocesses 4

.PHONY: run test test-all lint bench generate

run: $(VENV)/.service  ## Start the service. ARGS="--port 9000" passes options.
	$(BIN)/stability-bounds serve $(ARGS)

test: $(VENV)/.dev  ## The quick tests.
	$(PYTEST) -m "not slow" $(ARGS)

test-all: $(VENV)/.dev  ## Also the browser, generated-request, client and kill tests, and the long validity runs.
	$(PYTEST) $(ARGS)

lint: $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy --strict service
	$(BIN)/lint-imports

bench: $(VENV)/.dev  ## ARGS names benchmarks; the default is all the quick ones.
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable ".[bench]"
	$(BIN)/python -m benchmarks $(ARGS)

generate: $(VENV)/.dev  ## Rewrite openapi/openapi.json and the generated docs.
	$(BIN)/python -m tools.generate

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.service: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable .
	touch $@

$(VENV)/.dev: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable ".[dev]"
	touch $@ $(VENV)/.service
