PYTHON ?= python3
BIN := .venv/bin
READY := .venv/.ready
PIP_INSTALL := $(BIN)/python -m pip install --quiet --no-deps --no-compile
PACKAGES := --requirement requirements.txt --editable .

.PHONY: demo test test-all lint labs docs benchmark

demo: $(READY)  ## Grade a small example class
	$(BIN)/python examples/make_class.py demo/submissions
	@# These notebooks are our own, so they may run where nothing confines them.
	PIPEGRADE_UNCONFINED=1 $(BIN)/pipegrade grade titanic demo/submissions --out demo/results || [ $$? = 1 ]

test: $(READY)  ## The tests that need nothing but Python
	$(BIN)/pytest -n auto --dist worksteal -m "not (slow or browser or container)"

test-all: $(READY)  ## Also the slow ones, and those that need Chromium
	@# File by file, so that no fixture installs twice and no long test is left for the end.
	$(BIN)/pytest -n auto --dist loadfile --no-loadscope-reorder -m "not container"

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo

labs: $(READY)  ## The committed labs are fresh, and their tests tell right from wrong
	$(BIN)/pipegrade verify $(VERIFY_OPTIONS)

docs: $(READY)  ## Write the generated parts of the manual again
	$(BIN)/python -m pipegrade.reports.explanations > docs/findings.md
	sed -i.old '/^## Reference/,$$d' docs/checks.md && rm docs/checks.md.old
	$(BIN)/python -m pipegrade.checks.reference >> docs/checks.md

benchmark: $(READY)
	PIPEGRADE_UNCONFINED=1 $(BIN)/python -m benchmarks.speed

$(READY): requirements.txt pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and \
		"pipegrade needs Python 3.11 or newer. Name one with: make PYTHON=python3.12")'
	$(PYTHON) -m venv .venv
	$(PIP_INSTALL) --constraint requirements.txt uv
	@# uv is several times as fast, but doesn't read pip's settings, which may name a mirror.
	UV_SYSTEM_CERTS=1 $(BIN)/uv pip install --quiet --no-deps --python $(BIN)/python $(PACKAGES) \
		|| $(PIP_INSTALL) $(PACKAGES)
	@# pip would compile on one core. Some libraries ship templates that aren't valid Python.
	$(BIN)/python -W ignore -m compileall -qq -j 0 -x '/tests/' .venv/lib || true
	touch $@
