PYTHON ?= python3
UV := .tools/bin/uv
RUN := $(UV) run --locked --quiet --python $(PYTHON)

.PHONY: bench reproduce demo test lint

demo: $(UV)
	$(RUN) --no-dev noisect demo

test: $(UV)
	$(RUN) pytest -q -n auto

bench: $(UV)
	OPENBLAS_NUM_THREADS=1 $(RUN) --group peers python -m benchmarks.scoreboard $(ONLY) $(if $(DATA),--data "$(DATA)")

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
