# Each target sets up the environment that it needs.
PYTHON ?= python3
VENV ?= .venv
BIN = $(VENV)/bin
TEXT ?= docs/demo/texts

.PHONY: demo serve test lint

demo: $(VENV)/installed
	@mkdir -p build
	$(BIN)/bist parse "$(TEXT)" --output build/demo.conllu
	@cat build/demo.conllu
	$(BIN)/bist query 'pattern { V -[obj]-> O }' build/demo.conllu
	$(BIN)/bist view build/demo.conllu --output build/demo.html
	@echo "Open build/demo.html to see the trees."

serve: $(VENV)/installed-server
	$(BIN)/bist serve

test: $(VENV)/installed-test
	$(BIN)/python -m pytest -n 2

lint: $(VENV)/installed-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/installed: setup.py | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	@touch $@

$(VENV)/installed-%: setup.py | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable '.[$*]'
	@touch $@
