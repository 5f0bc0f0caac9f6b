PYTHON ?= python3
CORES ?= all
BIN := .venv/bin

.PHONY: demo test test-slurm lint bench

demo: .venv/installed
	$(BIN)/snakemake --cores $(CORES) --quiet rules
	$(BIN)/kgcap show results/runs/demo-textkg
	$(BIN)/kgcap show results/runs/demo-cat

test: .venv/installed
	OMP_NUM_THREADS=1 OMP_WAIT_POLICY=passive $(BIN)/pytest --numprocesses auto --maxprocesses 4 \
		--dist loadgroup --no-loadscope-reorder

test-slurm: .venv/installed
	KGCAP_REAL_SLURM=1 CUDA_VISIBLE_DEVICES= $(BIN)/pytest --verbose --durations 10 tests/workflow/test_real_slurm.py

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/snakefmt --check Snakefile workflow/rules resources/starter/Snakefile

bench: .venv/installed
	$(BIN)/python -m pip install --quiet --editable '.[bench]'
	$(BIN)/python benchmarks/bench.py $(PAIRS)

.venv/installed: pyproject.toml
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("kgcap needs Python 3.11 or later: run make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --no-compile --editable '.[test,lint]'
	@# pip compiles on one core. Some packages hold files that are not valid Python.
	$(BIN)/python -m compileall -qq -j 0 .venv/lib || true
	touch $@
