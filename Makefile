PYTHON ?= python3
BIN := .venv/bin
PROTOS := $(wildcard proto/naisho/v1/*.proto)
PROTOC = $(BIN)/python -m grpc_tools.protoc -Iproto --python_out=$(1) --pyi_out=$(1) $(PROTOS)

.PHONY: demo test test-machines lint proto

demo: .venv/installed
	$(BIN)/naisho run stocks

test: .venv/installed-dev
	$(BIN)/pytest -q -n auto

test-machines: .venv/installed-dev
	$(BIN)/pytest -q -m machines

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	rm -rf build/proto && mkdir -p build/proto
	$(call PROTOC,build/proto)
	diff -r -x __init__.py -x __pycache__ build/proto/naisho/v1 src/naisho/v1

proto: .venv/installed-dev
	$(call PROTOC,src)

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml constraints.txt | $(BIN)/pip
	$(BIN)/pip install -q -c constraints.txt -e .
	touch $@

.venv/installed-dev: pyproject.toml constraints.txt | $(BIN)/pip
	$(BIN)/pip install -q -c constraints.txt -e '.[dev]'
	touch $@ .venv/installed
