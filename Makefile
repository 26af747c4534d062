PYTHON ?= python3
HOST ?= 127.0.0.1
PORT ?= 8000
STUDENTS ?= 40
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check --constraint constraints.txt

.PHONY: run demo test lint

run: .venv/run
	$(BIN)/margem serve --host $(HOST) --port $(PORT)

demo: .venv/run
	$(BIN)/margem demo --port $(PORT) --students $(STUDENTS)

test: .venv/dev
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist worksteal

lint: .venv/dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Margem needs Python 3.11 or later: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv || { rm -rf .venv; exit 1; }

.venv/run: pyproject.toml constraints.txt | $(BIN)/python
	@echo "Installing Margem into .venv. This takes a minute or two, once."
	$(INSTALL) --editable .
	@touch $@

.venv/dev: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) --editable '.[dev]'
	@touch $@ .venv/run
