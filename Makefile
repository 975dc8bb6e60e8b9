PYTHON ?= python3
BIN := .venv/bin
PYTEST := pytest -n 2 --dist loadfile --no-loadscope-reorder
INSTALL := pip install --quiet --no-compile
WARM_UP := python -c 'from ndt_core.analysis.analyze import warm_up; warm_up()'

MAKEFLAGS += --jobs=2
# Modules are compiled to bytecode on first use, and not on installing, as most are never imported.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: run test test-quick test-newest lint lock setup

run: setup
	$(BIN)/tree-or-not serve $(ARGS)

test: setup lint
	$(BIN)/$(PYTEST) $(ARGS)

# The layers below the pages and the queue, with the answer and the command. It takes under three minutes.
QUICK_TESTS := $(addprefix tests/, models reading preparation views stored formulas tables tasks training \
	study/test_verdict.py study/test_decision.py test_cli.py test_settings.py)

test-quick: setup lint
	$(BIN)/$(PYTEST) $(QUICK_TESTS) $(ARGS)

# All tests, with the newest libraries that pyproject.toml allows, which is what `pip install .` gives a user.
# The kernels get a folder of their own, as another numba would overwrite those of .venv.
test-newest: export NUMBA_CACHE_DIR := $(CURDIR)/.venv-newest/kernels
test-newest:
	$(PYTHON) -m venv --clear .venv-newest
	.venv-newest/bin/$(INSTALL) --editable '.[dev]'
	.venv-newest/bin/$(WARM_UP)
	.venv-newest/bin/$(PYTEST) $(ARGS)

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Adds to constraints.txt what pyproject.toml newly asks for. ARGS="--upgrade-package pandas" moves a version.
lock: .venv/installed
	$(BIN)/uv pip compile pyproject.toml --extra dev --universal --python-version 3.11 --quiet --no-annotate \
		--custom-compile-command 'make lock' --output-file constraints.txt $(ARGS)

setup: .venv/compiled

# The build tools go in first. pip would otherwise build the package with their newest versions, whatever is locked.
# odfpy comes only as source, and the setuptools of a new Python 3.11 environment is too old to build it.
.venv/installed: pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or newer is needed: make PYTHON=python3.11")'
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/$(INSTALL) --constraint constraints.txt hatchling editables setuptools
	$(BIN)/$(INSTALL) --constraint constraints.txt --no-build-isolation --editable '.[dev]'
	touch $@

.venv/compiled: .venv/installed
	@echo "Compiling the kernels, once..."
	$(BIN)/$(WARM_UP)
	touch $@
