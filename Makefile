PYTHON ?= python3
BIN := .venv/bin

MAKEFLAGS += --jobs=2
# Modules are compiled to bytecode on first use, and not on installing, as most are never imported.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: run test lint setup

run: setup
	$(BIN)/tree-or-not serve $(ARGS)

test: setup lint
	$(BIN)/pytest -n 2 --dist loadfile --no-loadscope-reorder $(ARGS)

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

setup: .venv/compiled

.venv/installed: pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or newer is needed: make PYTHON=python3.11")'
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --no-compile --constraint constraints.txt --editable '.[dev]'
	touch $@

.venv/compiled: .venv/installed
	@echo "Compiling the kernels, once..."
	$(BIN)/python -c 'from ndt_core.study.analysis import warm_up; warm_up()'
	touch $@
