PYTHON ?= python3
PORT ?= 8000
PROCESSES ?= 2
BIN := .venv/bin
INSTALLED := .venv/installed
PEERS := .venv/peers
NO_WHEEL := If pip found no matching distribution, a library has no wheel for this system or this Python. \
	Intel Macs, macOS before 15, Alpine and Python 3.15 lack some. Use Docker there: see docs/guide/deployment.md.

.PHONY: run compile test bench fit lint lint-windows format lock

run: $(INSTALLED)
	$(BIN)/webrec serve --demo --port $(PORT)

compile: $(INSTALLED)
	$(BIN)/webrec compile

# The processes share the cores, so threads would only spin. In the files' own order the long end-to-end tests come first.
test: compile
	OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 \
		$(BIN)/pytest --numprocesses $(PROCESSES) --dist loadfile --no-loadscope-reorder $(ARGS)

bench: $(INSTALLED) $(PEERS)/installed
	$(BIN)/python -m tests.benchmarks.speed --peers $(PEERS)/bin/python $(ARGS)

# The tiny fit only compiles the kernels, which round differently in the process that compiles them.
fit: $(INSTALLED)
	$(BIN)/python -m recognition.learning --seed 5 --catalogues 3 --scenes 2 --processes 1 --output build/tiny-fit
	$(BIN)/python -m recognition.learning --processes $(PROCESSES) $(ARGS)

lint: $(INSTALLED)
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

# Finds calls that Windows lacks. It takes as long again as all of `lint`.
lint-windows: $(INSTALLED)
	$(BIN)/mypy --platform win32 --cache-dir .mypy_cache/win32

format: $(INSTALLED)
	$(BIN)/ruff check --fix
	$(BIN)/ruff format

# Run this after changing the dependencies in pyproject.toml. Versions that still fit are kept.
lock: $(BIN)/python
	$(BIN)/python -m pip install --quiet uv
	$(BIN)/uv pip compile pyproject.toml --quiet --all-extras --universal --python-version 3.11 \
		--no-header --no-annotate --output-file requirements.lock

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "webrec needs Python 3.11 or later; name one with PYTHON=...")'
	$(PYTHON) -m venv .venv

$(INSTALLED): requirements.lock pyproject.toml | $(BIN)/python
	@echo "Installing webrec and its libraries in .venv."
	@$(BIN)/python -m pip install --quiet --only-binary :all: --requirement requirements.lock --editable . \
		|| { echo "$(NO_WHEEL)" >&2; exit 1; }
	@touch $@

# opencv-contrib has the same module as webrec's own OpenCV, so it needs an environment to itself.
$(PEERS)/installed: | $(BIN)/python
	$(BIN)/python -m venv $(PEERS)
	$(PEERS)/bin/python -m pip install --quiet opencv-contrib-python-headless==5.1.0.95
	@touch $@
