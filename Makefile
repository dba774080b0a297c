PYTHON ?= python3
PYTHON38 ?= $(firstword $(wildcard $(HOME)/.pyenv/versions/3.8*/bin/python) $(shell command -v python3.8))
BIN := .venv/bin
PROTOS := $(wildcard proto/naisho/v1/*.proto)
PROTOC = $(BIN)/python -m grpc_tools.protoc -Iproto --python_out=$(1) --pyi_out=$(1) $(PROTOS)

.PHONY: demo test test-machines bench lint proto

demo: .venv/installed
	$(BIN)/naisho run stocks

test: .venv/installed-dev
	$(BIN)/pytest -q -n auto

test-machines: .venv/installed-dev
	$(BIN)/pytest -q -m machines

bench: .venv/installed $(if $(PYTHON38),.venv-ipcl/installed)
	$(BIN)/python benchmarks/run.py $(PARTS)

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

.venv-peers-%/installed: benchmarks/peers-%.txt
	$(PYTHON) -m venv $(@D)
	$(@D)/bin/pip install -q -r $<
	touch $@

.venv-ipcl/installed: benchmarks/peers-ipcl.txt
	$(PYTHON38) -m venv $(@D)
	$(@D)/bin/pip install -q --no-deps -r $<
	touch $@
