PYTHON ?= python3
BIN := .venv/bin
BROWSER_TESTS := tests/examples/browser_lane

.PHONY: install demo test lint pytest test-browser drill bench

install: .venv/installed

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable .
	touch $@

# Python compiles a module when it is first imported, and the tests import few of those that are installed.
unexport PYTHONDONTWRITEBYTECODE
.venv/installed-%: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --no-compile --editable '.[$*]'
	touch $@

demo: .venv/installed
	rm -rf demo
	$(BIN)/sheetcast init demo
	$(BIN)/sheetcast --config demo/sheetcast.toml run --once
	$(BIN)/sheetcast --config demo/sheetcast.toml status
	@echo
	@echo "The videos:"
	@ls demo/published/*.mp4

# mypy uses one core, so the tests start beside it.
test: .venv/installed-dev
	@$(MAKE) --no-print-directory -j2 lint pytest

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

pytest: .venv/installed-dev
	$(BIN)/pytest -q -n auto --dist worksteal --ignore $(BROWSER_TESTS)

test-browser: .venv/installed-dev
	$(BIN)/pytest -q -n auto $(BROWSER_TESTS)

drill: .venv/installed-dev
	$(BIN)/python -m tests.drill $(ARGS)
	EDITOR_EXAMPLES=40 FORECAST_SEEDS=6 QUESTIONS_PER_KILL=1 $(BIN)/pytest -q -n auto \
		tests/sheets/safe/test_editor_property.py \
		tests/core/queue/test_forecast_property.py \
		tests/sheetcast/guide/test_story.py

# An environment of its own, since MoviePy holds Pillow back.
.venv-bench/installed: pyproject.toml
	$(PYTHON) -m venv .venv-bench
	.venv-bench/bin/pip install --quiet --editable '.[bench]'
	touch $@

bench: .venv-bench/installed
	@.venv-bench/bin/python -m benchmarks $(ARGS)
