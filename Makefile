PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: demo test lint

demo: $(VENV)/.demo
	$(BIN)/foam-surrogate demo -o demo-output

test: lint
	scripts/with-openfoam $(BIN)/python -m pytest $(PYTEST_ARGS)

lint: $(VENV)/.test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

$(VENV)/.demo: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	scripts/install-torch $(BIN)/python
	$(BIN)/python -m pip install -q -e .
	$(BIN)/python -m pip install -q -e '.[mpich]' || echo "No mpich wheel here: using the system's MPI, if any."
	touch $@

$(VENV)/.test: $(VENV)/.demo
	$(BIN)/python -m pip install -q -e '.[test]'
	touch $@
