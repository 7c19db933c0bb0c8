PYTHON ?= python3
UV := .tools/bin/uv
RUN := $(UV) run --locked --quiet --python $(PYTHON)

.PHONY: reproduce demo test lint

demo: $(UV)
	$(RUN) --no-dev noisect demo

test: $(UV)
	$(RUN) pytest -q -n auto

lint: $(UV)
	$(RUN) ruff check
	$(RUN) ruff format --check
	$(RUN) mypy
	$(RUN) lint-imports --no-logo

reproduce: $(UV)
	$(RUN) python -m benchmarks.reproduce

$(UV):
	$(PYTHON) -m venv .tools
	.tools/bin/pip install --quiet 'uv>=0.9'
