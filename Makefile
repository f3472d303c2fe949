PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --constraint constraints.txt

.PHONY: run test test-install lint bench paper suite ablation install

# ARGS goes to the command: make run ARGS="-j 4"
run: install
	$(BIN)/eairl run $(ARGS)

paper ablation: install
suite: .venv/.installed-suite
paper suite ablation:
	cd studies/$@ && ../../$(BIN)/eairl run $(ARGS)

test: .venv/.installed-test
	$(BIN)/pytest -n 2 $(ARGS)

test-install: .venv/.installed-test
	$(BIN)/pytest -m install $(ARGS)

lint: .venv/.installed-test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

bench: .venv/.installed-test
	$(BIN)/python -m benchmarks $(ARGS)

# In a download there is no git, and DVC has to be told.
install: .venv/.installed
	@test -e .git || $(BIN)/dvc config --local core.no_scm true

# The usual Linux wheel of torch brings gigabytes of CUDA that eairl never uses, so a CPU wheel is tried first:
# from TORCH_CPU_INDEX, or else among pip's local wheels.
.venv/.installed: pyproject.toml constraints.txt
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
ifeq ($(shell uname),Linux)
	$(INSTALL) --no-deps $(if $(TORCH_CPU_INDEX),--index-url $(TORCH_CPU_INDEX) torch,--no-index torch 2>/dev/null || true)
endif
	$(INSTALL) --editable .
	touch $@

.venv/.installed-test: .venv/.installed
	$(INSTALL) --editable '.[test]'
	touch $@

# The lander's Box2D is compiled, by a swig that its isolated build cannot see.
.venv/.installed-suite: .venv/.installed
	$(INSTALL) setuptools swig
	PATH="$(CURDIR)/$(BIN):$$PATH" $(INSTALL) --no-build-isolation box2d-py
	$(INSTALL) --editable '.[suite]'
	touch $@
