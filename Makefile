# make run     the default sweep. Yours: make run ARGS="my.yaml --cores 4"
# make test    the tests
# make lint    ruff, mypy, import-linter, snakefmt and Snakemake's linter
# make docs    write config.yaml and docs/reference/configuration.md again from the settings
# Each first builds .venv if needed. PYTHON=... chooses the interpreter for that.

PYTHON ?= $(shell for python in python3 python3.13 python3.12 python3.11 python; do \
	$$python -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null \
	&& echo $$python && break; done)
BIN := .venv/bin
ACTIVE := PATH="$$PWD/$(BIN):$$PATH"
PIP := $(BIN)/python -m pip --disable-pip-version-check install --quiet --compile

.PHONY: run test lint docs install install-dev

run: install
	@$(BIN)/python -m shillbench run $(ARGS)

test: install-dev
	$(ACTIVE) python -m pytest --numprocesses auto --maxprocesses 8 $(ARGS)

lint: install-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	PYTHONPATH=workflow/lib $(BIN)/lint-imports --no-cache
	$(ACTIVE) snakefmt --check Snakefile workflow/rules
	$(BIN)/snakemake --lint

docs: install
	$(BIN)/python -m shillbench.config.manual

install: .venv/installed
install-dev: .venv/installed-dev

$(BIN)/pip:
	@test -n "$(PYTHON)" || { echo "shillbench needs Python 3.11 or newer on PATH."; exit 1; }
	$(PYTHON) -m venv .venv

.venv/installed: envs/requirements.txt pyproject.toml | $(BIN)/pip
	@echo "Installing into .venv"
	@$(PIP) --requirement envs/requirements.txt
	@$(PIP) --no-deps --editable .
	@$(BIN)/python -m compileall -q workflow/lib
	@touch $@

.venv/installed-dev: envs/requirements-dev.txt .venv/installed
	$(PIP) --requirement envs/requirements-dev.txt
	@touch $@
