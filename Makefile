# Needs only Python 3.11 or later, make and a network.

PYTHON ?= python3
SEEDS ?= 100
BIN := .venv/bin
PYTEST := $(BIN)/pytest --numprocesses=2 --dist=loadfile
INSTALLED := .venv/installed

.PHONY: help install demo test test-core test-all differential bench lint constraints

help: ## List these targets
	@sed -n 's/^\([a-z-]*\):.*## /\1: /p' Makefile

install: $(INSTALLED) ## Set up .venv with Berthline and the development tools

$(INSTALLED): pyproject.toml constraints.txt
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --disable-pip-version-check -c constraints.txt -e '.[dev]'
	$(BIN)/python -m compileall -q api berthline dashboard scheduler
	touch $@

demo: install ## Run Berthline on a simulated cluster
	$(BIN)/berthline demo

test: install ## Run the tests, but for the slow ones
	$(PYTEST) -m 'not slow'

test-core: install ## Run the tests that need no server or browser
	$(BIN)/pytest -m 'not slow' tests/core tests/config

test-all: install ## Run every test
	$(PYTEST)

differential: install ## Compare placements with kube-scheduler's, on SEEDS random clusters
	DIFFERENTIAL_SEEDS=$(SEEDS) $(BIN)/pytest --timeout=0 tests/differential

bench: install ## Measure speed beside kube-scheduler, in about 20 minutes; ARGS=--help lists the flags
	$(BIN)/python -m benchmarks $(ARGS)

lint: install ## Check style, types, import contracts and migrations
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/python manage.py makemigrations --check --dry-run --settings=tests.settings

constraints: ## Pin the newest versions that pyproject.toml allows in constraints.txt
	folder=$$(mktemp -d) && trap 'rm -rf "$$folder"' EXIT && $(PYTHON) -m venv "$$folder" \
	&& "$$folder/bin/pip" install --quiet --disable-pip-version-check -e '.[dev]' \
	&& { echo '# Written by `make constraints`.'; "$$folder/bin/pip" freeze --exclude-editable; } \
	> constraints.txt
