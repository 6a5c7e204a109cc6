PYTHON ?= python$(shell cat .python-version)
export PATH := $(CURDIR)/.venv/bin:$(PATH)
READY := .venv/.installed

.PHONY: setup demo repro quick test lint sync results
setup: $(READY)

$(READY): pyproject.toml constraints.txt .python-version
	test -x .venv/bin/$(notdir $(PYTHON)) || $(PYTHON) -m venv --clear .venv
	.venv/bin/python -m pip install --quiet --constraint constraints.txt --editable '.[dev]'
	touch $@

demo: $(READY)
	.venv/bin/dvc repro report@demo
	@echo "Open reports/demo/report.html"

repro: $(READY)
	.venv/bin/dvc repro $(if $(SITE),report@$(SITE),--all-pipelines)

quick: $(READY)
	.venv/bin/pytest --numprocesses 2 --dist loadfile -m "not slow"

test: $(READY)
	.venv/bin/pytest --numprocesses 2 --dist loadfile --no-loadscope-reorder

lint: $(READY)
	.venv/bin/ruff check .
	.venv/bin/ruff format --check .
	.venv/bin/mypy

sync: $(READY)
	.venv/bin/python tools/sync.py

results: $(READY)
	PYTHONPATH=. .venv/bin/python tools/results.py
