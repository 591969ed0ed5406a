PYTHON ?= python3
BIN := .venv/bin

LOWEST := .venv/lowest
# Between them, these call every dependency and every extra.
CORE_TESTS ?= tests/data/test_read_*.py tests/data/test_text_features.py \
	tests/learner/test_contract.py tests/proofs/test_separability.py tests/test_encodings.py \
	tests/figures/test_plot_command.py tests/playground/test_sampling.py \
	tests/playground/test_hosts.py::test_the_server_checks_host_origin_and_size \
	tests/exporting/test_export.py::test_every_operation \
	tests/cluster/test_cluster.py::test_the_command_trains_on_the_cluster

.PHONY: demo test test-lowest lint bench browser-extras pictures

demo: .venv/.installed
	$(BIN)/perceptron solve xor
	$(BIN)/perceptron train wine

test: .venv/.installed-dev
	OPENBLAS_NUM_THREADS=1 $(BIN)/python -m pytest -n 2 --dist loadfile --no-loadscope-reorder

# Two versions of Numba would overwrite each other's cache.
test-lowest: $(LOWEST)/.installed
	NUMBA_CACHE_DIR=$(abspath $(LOWEST))/numba OPENBLAS_NUM_THREADS=1 \
		$(LOWEST)/bin/python -m pytest -n 2 --dist loadfile $(CORE_TESTS)

lint: .venv/.installed-dev
	$(BIN)/ruff check src tests benchmarks notebooks
	$(BIN)/ruff format --check src tests benchmarks notebooks
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/.installed-dev
	$(BIN)/python -m benchmarks $(ARGS)

# JupyterLab, and a local Pyodide in .venv/node_modules/pyodide, for the tests of the widget and the site.
browser-extras: .venv/.installed-dev
	$(BIN)/python -m pip install --quiet jupyterlab
	npm install --silent --no-save --prefix .venv pyodide@314.0.8
	$(BIN)/python -m pip download --quiet --no-deps --only-binary :all: --python-version 3.14 \
		--platform pyemscripten_2026_0_wasm32 --dest .venv/node_modules/pyodide numpy

pictures: .venv/.installed-dev
	$(BIN)/perceptron plot animate or --w0 random --spread 0.5 --seed 20 -o docs/images/or.gif
	$(BIN)/python -m benchmarks.browser docs/images/playground.png

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

.venv/.installed-dev: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable '.[dev]'
	touch $@ .venv/.installed

$(LOWEST)/.installed: pyproject.toml tests/lowest.py
	$(PYTHON) -m venv --clear $(LOWEST)
	$(PYTHON) tests/lowest.py > $(LOWEST)/requirements.txt
	$(LOWEST)/bin/python -m pip install --quiet --no-compile --editable . \
		--requirement $(LOWEST)/requirements.txt \
		hypothesis nbformat onnxruntime openpyxl playwright pytest pytest-xdist
	touch $@
