PYTHON ?= python3
CORES ?= all
FLOORS ?= .venv-floors
BIN := .venv/bin
LOCK := requirements.lock

# Installs kgcap and its EXTRAS at the locked versions. uv is faster, but only pip reads pip's settings.
locked = --constraint $(LOCK) --editable '.[$(EXTRAS)]'
install = $(BIN)/uv pip install --python $(BIN)/python --build-constraint $(LOCK) $(locked) \
	|| $(BIN)/python -m pip install --no-compile $(locked)

.PHONY: demo test test-long test-slurm lint bench digests reference lock floors

demo: .venv/installed
	$(BIN)/snakemake --cores $(CORES) --quiet rules
	$(BIN)/kgcap show results/runs/demo-textkg
	$(BIN)/kgcap show results/runs/demo-cat

test: .venv/installed
	OMP_NUM_THREADS=1 OMP_WAIT_POLICY=passive $(BIN)/pytest --numprocesses auto --maxprocesses 4 \
		--dist loadgroup --no-loadscope-reorder

# Also the slow variants of the tests, and with a new Python for every job.
test-long:
	KGCAP_LONG_TESTS=1 KGCAP_COLD_JOBS=1 $(MAKE) test

test-slurm: .venv/installed
	KGCAP_REAL_SLURM=1 CUDA_VISIBLE_DEVICES= $(BIN)/pytest --verbose --durations 10 tests/workflow/cluster/test_real_slurm.py

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/snakefmt --check Snakefile workflow/rules resources/starter/Snakefile

bench: EXTRAS := bench
bench: .venv/installed
	$(install)
	$(BIN)/python benchmarks/bench.py $(PAIRS)

# Declares that the stages' code, as it is now, gives the released results. See docs/extending.md.
digests: .venv/installed
	$(BIN)/python -m kgcap.workflow.reruns.releases

# Writes docs/settings.md from the schema and the table of back ends.
reference: .venv/installed
	$(BIN)/python -m kgcap.workflow.reference

# Keeps every pin that still fits. To move some: make lock UPGRADE='timm transformers'
lock: | $(BIN)/uv
	$(BIN)/uv pip compile pyproject.toml --quiet --all-extras --universal --python-version 3.11 --no-annotate \
		--custom-compile-command 'make lock' --output-file $(LOCK) $(addprefix --upgrade-package=,$(UPGRADE))

# The demo from a wheel, with each direct dependency at its lower bound. Some have no wheel after Python 3.11.
floors: | $(BIN)/uv
	$(BIN)/uv venv --clear --python $(PYTHON) $(FLOORS)
	$(BIN)/uv pip install --python $(FLOORS) --resolution lowest-direct --compile-bytecode \
		--requirement pyproject.toml --extra faster --extra paper
	$(BIN)/uv pip install --python $(FLOORS) --no-deps --reinstall .
	$(FLOORS)/bin/python -c 'import cv2, faster_whisper, stanza'
	$(FLOORS)/bin/kgcap init $(FLOORS)/demo
	cd $(FLOORS)/demo && ../bin/kgcap run --cores $(CORES)
	$(FLOORS)/bin/kgcap caption resources/demo/videos/cat_pan.mp4 --model $(FLOORS)/demo/results/runs/demo-textkg/model

$(BIN)/uv:
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("kgcap needs Python 3.11 or later: run make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --constraint $(LOCK) uv

.venv/installed: EXTRAS := test,lint,lock
.venv/installed: pyproject.toml $(LOCK) | $(BIN)/uv
	$(install)
	@# On all cores, and without the packages' own tests. Some packages hold files that are not valid Python.
	$(BIN)/python -m compileall -qq -j 0 -x /tests/ .venv/lib || true
	touch $@
