PYTHON ?= python3
TORCH ?= torch==2.13.0
BIN = .venv/bin

# Packages are installed without bytecode, so each process that a test starts would compile them.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test lint reference bench

demo: .venv/has-core
	$(BIN)/vicinal search sample "where do hedgehogs sleep in winter" -k 2
	$(BIN)/vicinal search sample "ERR-1042" -k 1
	$(BIN)/vicinal search sample "спячка ежей" -k 1
	$(BIN)/vicinal search sample/cs "jizdenky na vlak" -k 1
	$(BIN)/vicinal search sample "怎么泡绿茶" -k 1

test: .venv/has-test
	$(BIN)/pytest -n auto --maxprocesses 4 --dist loadfile

lint: .venv/has-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

reference: .venv/has-test
	$(BIN)/python tests/manual/reference.py

bench: .venv/has-bench build/large build/onnx-peer
	$(BIN)/python -m benchmarks $(ARGS)

build/large: | .venv/has-bench
	$(BIN)/python -m benchmarks.make_large_data $@.partial
	VICINAL_LARGE=$@.partial $(BIN)/python -m benchmarks.make_vectors
	mv $@.partial $@

# The ONNX back end of sentence-transformers needs older libraries than its default one.
build/onnx-peer:
	$(PYTHON) -m venv $@
	$@/bin/pip install --quiet $(TORCH)
	$@/bin/pip install --quiet sentence-transformers==5.7.0 transformers==4.57.6 "optimum-onnx[onnxruntime]==0.1.0"

# The CPU build of this version is taken wherever pip can see it, as with PyTorch's own index in
# PIP_EXTRA_INDEX_URL. Otherwise Linux gets the build for CUDA, which is several gigabytes.
$(addprefix .venv/has-,test lint bench): .venv/has-torch
.venv/has-torch: | $(BIN)/pip
	$(BIN)/pip install --quiet --disable-pip-version-check --no-compile $(TORCH)
	touch $@

.PRECIOUS: .venv/has-%
.venv/has-%: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --disable-pip-version-check --no-compile --editable ".$(if $(filter core,$*),,[$*])"
	touch $@

$(BIN)/pip:
	$(PYTHON) -m venv .venv
