PYTHON ?= python3
BIN := .venv/bin
READY := .venv/ready

.PHONY: demo test test-bounds test-cluster test-install lint docs bench sweep lock

demo: $(READY)
	mkdir -p build
	$(BIN)/factormap mca src/factormap/datasets/anes96.csv \
		--active self_placement,clinton_placement,dole_placement,party,education \
		--supplementary vote,age --clusters auto --plot build/map.png --report build/report.html

test: lint docs
	$(BIN)/pytest

# Compiled apart, or the cache would serve kernels without the checks.
test-bounds: $(READY)
	NUMBA_BOUNDSCHECK=1 NUMBA_CACHE_DIR=build/checked-kernels $(BIN)/pytest --ignore tests/spark

# INSTALL_PYTHONS lists further interpreters to try.
test-install: $(READY)
	$(BIN)/pytest -m install

docs: $(READY)
	$(BIN)/mkdocs build --quiet

test-cluster: $(READY)
	$(BIN)/pytest -m cluster

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: $(READY)
	$(BIN)/python -m benchmarks $(JOBS)

sweep: $(READY)
	$(BIN)/python -m benchmarks.sweep $(JOBS)

# Needs uv.
lock:
	uv pip compile pyproject.toml --all-extras --group dev --universal --python-version 3.14 \
		--upgrade --no-header --no-annotate --quiet --output-file requirements.lock

$(READY): pyproject.toml requirements.lock
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --requirement requirements.lock --editable .
	touch $@
