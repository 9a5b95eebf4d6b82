PYTHON ?= python3
CORPUS ?= builtin
STUDY ?= core
BIN := $(CURDIR)/.venv/bin
READY := .venv/.installed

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

# The built-in voices rerun only what changed. Any other corpus is always recomputed from its audio.
repro: $(READY)
	"$(BIN)/dvc" exp run -S "corpus.name='$(CORPUS)'" -S study=$(STUDY) $(if $(filter builtin,$(CORPUS)),,--force)
ifneq ($(filter librispeech50 speechocean,$(CORPUS)),)
	"$(BIN)/twinvoice" check --against reports/$(CORPUS)
endif
	@scripts/twinvoice stage ending

test: $(READY)
	"$(BIN)/pytest" -n auto --dist loadfile

lint: $(READY)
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

bench: $(READY)
	"$(BIN)/python" -m benchmarks $(PARTS)

install: $(READY)

$(READY): pyproject.toml constraints.txt
	test -x .venv/bin/python || $(PYTHON) -m venv .venv
	.venv/bin/python -m pip install --quiet -c constraints.txt -e '.[dev]'
	touch $@
