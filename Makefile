# h5py, orjson and clevercsv have no builds for a later Python yet.
PYTHON ?= python$(shell cat .python-version)
VENV ?= .venv
BIN := $(VENV)/bin
# Each worker takes the next test when it is free. conftest.py chooses the order.
PYTEST = OMP_NUM_THREADS=1 $(BIN)/python -m pytest -n auto --maxprocesses 8 --maxschedchunk 1

.PHONY: demo test quick lint

demo: $(VENV)/.demo
	$(BIN)/foam-surrogate demo -o demo-output

# Everything. Installs OpenFOAM if none is active. The source is compiled first, since every
# command would do that again where PYTHONDONTWRITEBYTECODE is set.
test: lint
	$(BIN)/python -m compileall -q adapters openfoam_io surrogate
	scripts/with-openfoam env $(PYTEST) $(PYTEST_ARGS)

# Lint and the unit tests, which need neither OpenFOAM nor MPI.
quick: lint
	$(PYTEST) --ignore tests/end_to_end $(PYTEST_ARGS)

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
