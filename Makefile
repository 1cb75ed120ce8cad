# Each target makes the environment that it needs, in .venv.
PYTHON ?= python3
NEWER_PYTHON ?= python3.13
OLDER_PYTHON ?= python3.11
BIN := .venv/bin
C_FILES := $(shell find csrc -name '*.[ch]')
CUDA_FILES := $(wildcard cuda/*.cu cuda/*.cuh)
BENCHMARK_FILES := $(shell find benchmarks -name '*.c' -o -name '*.cu')

# The tests start hundreds of Pythons, each of which would compile all that it imports.
unexport PYTHONDONTWRITEBYTECODE
# They import a small part of what pip would compile.
export PIP_COMPILE ?= 0

.PHONY: demo test notebooks benchmark check-installs check-abi sanitize-cpu sanitize-gpu lint format exports clean

demo: .venv/built
	$(BIN)/gridwave demo --out demo

test: .venv/built
	$(BIN)/pytest --numprocesses auto --dist worksteal -m 'not alone'
	$(BIN)/pytest --quiet -m alone

notebooks: .venv/built
	$(BIN)/python tools/run_notebooks.py

check-installs: .venv/extra-lint
	tools/check_installs.sh $(BIN)/python

check-abi:
	tools/check_abi.sh $(NEWER_PYTHON) $(OLDER_PYTHON)

benchmark: .venv/built .venv/extra-benchmark
	$(BIN)/python -m benchmarks

sanitize-cpu: .venv/built
	tools/sanitize_cpu.sh $(BIN)/python

sanitize-gpu: .venv/built
	tools/sanitize_gpu.sh $(BIN)/python

lint: .venv/built .venv/extra-lint
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	tools/check_layers.sh $(BIN)/lint-imports
	clang-format --dry-run --Werror $(C_FILES) $(CUDA_FILES) $(BENCHMARK_FILES)
	tools/tidy.sh $(BIN)/python

format: .venv/extra-lint
	$(BIN)/ruff format
	clang-format -i $(C_FILES) $(CUDA_FILES) $(BENCHMARK_FILES)

exports:
	cd python/gridwave/_cli/demo/exports && octave --no-gui --quiet make_exports.m
	cd notebooks && octave --no-gui --quiet make_exports.m

clean:
	rm -rf .venv build demo dist python/*.egg-info python/gridwave/*.so

$(BIN)/pip:
	$(PYTHON) -m venv .venv

# This environment has kernels only for the GPUs that are here, since each chip adds a minute.
# Without any it has the oldest chip's, whose PTX serves all the others.
.venv/built: ARCHS = $(if $(shell nvidia-smi --list-gpus 2>/dev/null | grep ^GPU),native,75)
.venv/built: pyproject.toml setup.py $(C_FILES) $(CUDA_FILES) | $(BIN)/pip
	GRIDWAVE_CUDA_ARCHS=$${GRIDWAVE_CUDA_ARCHS-$(ARCHS)} $(BIN)/pip install --quiet --editable '.[test]'
	$(BIN)/python tools/install_cupy.py
	touch $@

.venv/extra-%: pyproject.toml | .venv/built
	$(BIN)/pip install --quiet 'gridwave[$*]'
	touch $@
