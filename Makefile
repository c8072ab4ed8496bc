BIN := .venv/bin
KERNEL_SOURCES := $(shell find mazebench -name '*.py' -not -path 'mazebench/gui/*')

.PHONY: run test benchmark app setup system

run: setup
	@$(BIN)/mazebench $(WORLD)

test: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo
	$(BIN)/pytest

benchmark: setup
	$(BIN)/python -m tests.benchmarks $(ONLY)

app: setup
	@sh packaging/install-libraries.sh app
	$(BIN)/python -m PyInstaller --noconfirm packaging/mazebench.spec

setup: .venv/compiled

system:
	@sh packaging/system-packages.sh

.venv/installed: .python-version pyproject.toml packaging/constraints.txt | system
	@sh packaging/install-libraries.sh dev
	@touch $@

.venv/compiled: .venv/installed $(KERNEL_SOURCES)
	@$(BIN)/mazebench compile
	@touch $@
