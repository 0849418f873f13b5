# Each target sets up the environment that it needs.
PYTHON ?= python3
VENV ?= .venv
BIN = $(VENV)/bin
TEXT ?= docs/demo.txt

.PHONY: demo serve test lint

demo: $(VENV)/installed
	@mkdir -p build
	$(BIN)/python -m bmstparser.parse --input-format text "$(TEXT)" --output build/demo.conllu
	@cat build/demo.conllu
	$(BIN)/python -m bist view build/demo.conllu --output build/demo.html
	@echo "Open build/demo.html to see the trees."

serve: $(VENV)/installed-server
	$(BIN)/python -m bist serve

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
