PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint broker chaos bench simulate

demo: .venv/installed
	@$(BIN)/freightfeed demo

test: .venv/installed-dev
	$(BIN)/pytest --numprocesses 2 $(ARGS)

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

broker: .venv/installed-dev
	$(BIN)/python -m tests.harness.broker

chaos: .venv/installed-dev
	$(BIN)/python -m tests.chaos $(ARGS)

bench: .venv/installed-dev
	$(BIN)/python -m benchmarks $(ARGS)

simulate: .venv/installed-dev
	$(BIN)/python -m benchmarks.shape_simulation $(ARGS)

.venv/installed: requirements.txt pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet -r requirements.txt -e .
	@touch $@

.venv/installed-dev: requirements-dev.txt .venv/installed
	$(BIN)/pip install --quiet -r requirements-dev.txt
	@touch $@
