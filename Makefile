PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/uv pip install --quiet --python $(BIN)/python --compile-bytecode \
	--constraints requirements.lock
# Only its weights are used, to tell voices apart. Its own requirements include PyTorch.
VOICES := --no-deps resemblyzer==0.1.4

# mwparserfromhell has no wheel for Python 3.14. With this it installs as plain Python.
export WITH_EXTENSION := 0
# Platform, Python and extras. Intel Macs have no PyTorch, nor ONNX Runtime for Python 3.14.
MACHINES := \
	x86_64-manylinux_2_28:3.11:--all-extras x86_64-manylinux_2_28:3.14:--all-extras \
	aarch64-apple-darwin:3.11:--all-extras aarch64-apple-darwin:3.14:--all-extras \
	x86_64-apple-darwin:3.11: x86_64-apple-darwin:3.13:

.PHONY: demo test lint lock wheels

demo: .venv/installed
	$(BIN)/debatewatch demo

# A thread for each worker, in PyTorch and ONNX Runtime alike.
# Reordering would leave the long cluster tests to run last, alone.
test: .venv/installed-dev lint
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses 2 --dist loadfile --no-loadscope-reorder

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

lock: $(BIN)/uv
	$(BIN)/uv pip compile --quiet --universal --python-version 3.11 --all-extras --no-header \
		--no-annotate pyproject.toml --output-file requirements.lock
	$(MAKE) --no-print-directory wheels

# Fails unless the lock installs on each of MACHINES without a compiler.
wheels: $(BIN)/uv
	@for machine in $(MACHINES); do \
		set -- $$(echo $$machine | tr : ' '); echo "Wheels for $$*"; \
		MACOSX_DEPLOYMENT_TARGET=14.0 $(BIN)/uv pip compile --quiet --python-platform $$1 \
			--python-version $$2 $$3 --only-binary :all: --no-binary mwparserfromhell \
			--constraints requirements.lock pyproject.toml >/dev/null || exit; \
	done

$(BIN)/uv:
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet uv

.venv/installed: pyproject.toml requirements.lock | $(BIN)/uv
	$(INSTALL) --editable .
	$(INSTALL) $(VOICES)
	touch $@

.venv/installed-dev: pyproject.toml requirements.lock | $(BIN)/uv
	$(INSTALL) --editable ".[dev]"
	$(INSTALL) $(VOICES)
	touch $@ .venv/installed
