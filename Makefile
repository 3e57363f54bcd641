PYTHON_VERSION := $(shell cat .python-version)
PYTHON ?= python$(PYTHON_VERSION)
BIN = .venv/bin

.PHONY: serve test lint lint-page generate

serve: .venv/installed
	$(BIN)/ordina serve

test: .venv/installed-test
	$(BIN)/pytest

lint: .venv/installed-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

lint-page: tests/page/node_modules
	tests/page/node_modules/.bin/biome ci --colors=off
	tests/page/node_modules/.bin/tsc --project tests/page

tests/%/node_modules: tests/%/package.json
	npm install --prefix tests/$* --no-package-lock --no-audit --no-fund
	touch $@

generate: .venv/installed
	$(BIN)/ordina openapi > openapi/openapi.json
	$(BIN)/python -m ordina.library.stubs > app/ordina/__init__.pyi

$(BIN)/pip:
	@$(PYTHON) -c '' 2>/dev/null || { echo "$(PYTHON) was not found. Install it from python.org or with" \
	  "'uv python install $(PYTHON_VERSION)', or run 'make PYTHON=/path/to/python'."; exit 1; }
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --editable .
	touch $@

.venv/installed-%: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --editable '.[$*]'
	touch $@
