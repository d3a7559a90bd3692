PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
PYTEST = scripts/with-openfoam $(BIN)/python -m pytest $(PYTEST_ARGS)

.PHONY: demo test lint

demo: $(VENV)/.demo
	$(BIN)/foam-surrogate demo -o demo-output

test: lint
	OMP_NUM_THREADS=1 $(PYTEST) -m 'not alone' -n auto --maxprocesses 8 --dist loadfile
	$(PYTEST) -m alone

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
