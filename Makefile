PYTHON ?= python3
BIN := .venv/bin
COMPILED := $(CURDIR)/.cache/compiled

.PHONY: demo test compiled test-compiled test-image lint broker chaos bench simulate

demo: .venv/installed
	@$(BIN)/freightfeed demo

test: .venv/installed-dev
	$(BIN)/pytest --numprocesses 3 $(ARGS)

# A wheel that is built with mypyc, for tests. It is not optimised, which shortens the build.
compiled: .venv/installed-dev
	rm -rf $(COMPILED)
	HATCH_BUILD_HOOKS_ENABLE=true MYPYC_OPT_LEVEL=0 MYPYC_DEBUG_LEVEL=0 \
		$(BIN)/pip install --quiet --no-deps --target $(COMPILED) .

# The tests of what mypyc compiles, on that wheel.
test-compiled: compiled
	PYTHONPATH=$(COMPILED) $(BIN)/python -c \
		"from freightfeed.extract.profile import trie; assert trie.__file__.endswith('.so')"
	PYTHONPATH=$(COMPILED) $(BIN)/pytest --numprocesses 2 --dist=load tests/cases \
		tests/extract tests/formats tests/record tests/xpath tests/cli/test_parse.py \
		tests/pool/test_pool.py tests/shape/test_traits.py tests/shape/test_feeds.py $(ARGS)

# Builds the image with Buildah and publishes a file from it. It is slow, so CI leaves it out.
test-image: .venv/installed-dev
	CI=true $(BIN)/pytest tests/image/built_image.py $(ARGS)

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

broker: .venv/installed-dev
	$(BIN)/python -m tests.harness.broker

chaos: .venv/installed-dev
	$(BIN)/python -m tests.chaos $(ARGS)

bench: .venv/installed-dev
	$(BIN)/python -m benchmarks $(ARGS)

simulate: .venv/installed-dev
	$(BIN)/python -m benchmarks.shape_simulation $(ARGS)

.venv/installed: requirements.txt pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet -r requirements.txt -e .
	@touch $@

.venv/installed-dev: requirements-dev.txt .venv/installed
	$(BIN)/pip install --quiet -r requirements-dev.txt
	@touch $@
