PYTHON ?= python3
CORPUS ?= builtin
STUDY ?= core
BIN := $(CURDIR)/.venv/bin
READY := .venv/.installed
TOOLS := .venv/bin/pytest

# Without cached bytecode every stage starts three times slower.
unexport PYTHONDONTWRITEBYTECODE

# `dvc exp run` records each run as a hidden commit, which needs an author even where git has none.
ifeq ($(shell git config user.email),)
export GIT_AUTHOR_NAME ?= twinvoice
export GIT_AUTHOR_EMAIL ?= twinvoice@localhost
export GIT_COMMITTER_NAME ?= twinvoice
export GIT_COMMITTER_EMAIL ?= twinvoice@localhost
endif

.PHONY: repro test lint check publish bench install

repro: $(READY)
	@scripts/twinvoice repro "$(CORPUS)" "$(STUDY)"

test: $(TOOLS)
	"$(BIN)/pytest" -n auto --dist loadfile --no-loadscope-reorder

lint: $(TOOLS)
	"$(BIN)/ruff" check .
	"$(BIN)/ruff" format --check .
	"$(BIN)/mypy"

check: $(READY)
	"$(BIN)/twinvoice" check

# Finished jobs stay in the cache, so this can be stopped and started again.
publish: $(READY)
	"$(BIN)/twinvoice" tables --resume corpus.name=librispeech50 study=full
	"$(BIN)/twinvoice" tables --resume corpus.name=speechocean study=core
	"$(BIN)/twinvoice" publish reports/librispeech50 reports/speechocean
	"$(BIN)/twinvoice" check

bench: $(TOOLS)
	"$(BIN)/python" -m benchmarks $(PARTS)

install: $(READY)

$(READY): pyproject.toml constraints.txt
	test -x .venv/bin/python || $(PYTHON) -m venv .venv
	.venv/bin/python -m pip install --quiet -c constraints.txt -e '.[optuna,slurm]'
	touch $@

# Only tests, lint and benchmarks need these, and some have no wheel on every platform.
$(TOOLS): $(READY)
	.venv/bin/python -m pip install --quiet -c constraints.txt -e '.[dev]'
	touch -c $@
