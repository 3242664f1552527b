PYTHON ?= python3
BIN := .venv/bin
READY := .venv/ready

.PHONY: demo test test-cluster lint bench lock

demo: $(READY)
	mkdir -p build
	$(BIN)/factormap mca src/factormap/datasets/anes96.csv \
		--active self_placement,clinton_placement,dole_placement,party,education \
		--supplementary vote,age --clusters auto --plot build/map.png --report build/report.html

test: lint
	$(BIN)/pytest

test-cluster: $(READY)
	$(BIN)/pytest -m cluster

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: $(READY)
	$(BIN)/python -m benchmarks $(JOBS)

# Needs uv.
lock:
	uv pip compile pyproject.toml --all-extras --group dev --universal --python-version 3.11 \
		--no-header --no-annotate --quiet --output-file requirements.lock

$(READY): pyproject.toml requirements.lock
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --requirement requirements.lock --editable .
	touch $@
