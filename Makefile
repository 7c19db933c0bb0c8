PYTHON ?= python3
UV := .tools/bin/uv
RUN := $(UV) run --locked --quiet --compile-bytecode --python $(PYTHON)

.PHONY: bench reproduce demo test lint

demo: $(UV)
	$(RUN) --no-dev noisect demo

# The tests start noisect hundreds of times, which must not compile it anew each time.
test: $(UV)
	$(RUN) python -m compileall -q src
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
