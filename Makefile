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
	@# The tests start hundreds of processes, and each would otherwise compile the code anew.
	@$(BIN)/python -m compileall -q bist barchybrid bmstparser
	$(BIN)/python -m pytest -n 2 --dist worksteal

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
