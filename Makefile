# Needs only Python 3.11+ and make. Everything else goes into .venv and node_modules folders.

PYTHON ?= python3
BIN := $(CURDIR)/.venv/bin
export PATH := $(BIN):$(PATH)

INSTALLED := .venv/.installed
BUILT := .venv/.built
LINK := .venv/share/jupyter/labextensions/jupyter-agents
FRONT_END := $(shell find labextension/src labextension/style labextension/schema) \
	labextension/package.json labextension/tsconfig.json
LATEST := build/latest-agents
# npm writes this file last.
MODULES := node_modules/.package-lock.json
TEST_MODULES := $(patsubst %/package.json,%/$(MODULES),$(wildcard tests/*/package.json))
REGISTRY_TESTS = $(shell grep -l mark.registry tests/*/test_*.py)

.PHONY: run demo build lint format generate check test test-offline test-waits test-front-end test-registry test-latest test-browsers chromium programs kernels extensions bench soak pictures

run: build
	"$(BIN)/jupyter" lab --allow-root $(ARGS)

# The tutorial, with a scripted model, in a temporary home.
demo: build
	"$(BIN)/python" -m binder.demo $(ARGS)

build: $(BUILT)

lint: $(INSTALLED) labextension/$(MODULES)
	"$(BIN)/ruff" check
	"$(BIN)/ruff" format --check
	"$(BIN)/mypy"
	"$(BIN)/lint-imports"
	"$(BIN)/python" scripts/generate.py --check
	cd labextension && npm run lint

format: $(INSTALLED) labextension/$(MODULES)
	"$(BIN)/ruff" check --fix --exit-zero
	"$(BIN)/ruff" format
	cd labextension && npm run format

# The OpenAPI file's schemas and the front end's types, from the structs.
generate: $(INSTALLED) labextension/$(MODULES)
	"$(BIN)/python" scripts/generate.py

check: lint test-front-end
	"$(BIN)/python" tests/offline.py pytest -n 2 -m fast

# The registry's tests mostly wait for downloads, so they run beside the others. Then those marked
# `waits` take their place.
test: build chromium programs kernels extensions $(TEST_MODULES)
	$(MAKE) --jobs 2 lint test-front-end
	$(MAKE) --jobs 2 test-offline test-registry test-waits

# Tests often wait, so it takes three at once to keep two cores busy. More only starve each other.
test-offline:
	"$(BIN)/python" tests/offline.py pytest -n 3 --dist loadfile --no-loadscope-reorder \
		-m "not registry and not waits" $(ARGS)

test-waits:
	"$(BIN)/python" tests/offline.py pytest -m "waits and not registry" $(ARGS)

test-front-end: labextension/$(MODULES)
	cd labextension && npm test

test-registry: build
	"$(BIN)/pytest" -m registry $(REGISTRY_TESTS)

# The conformance suite on the agents' newest releases, which are kept apart from the pinned ones.
test-latest: $(INSTALLED)
	rm -rf $(LATEST)
	"$(BIN)/npm" install --prefix $(LATEST) --ignore-scripts \
		@anthropic-ai/claude-code @google/gemini-cli @openai/codex opencode-ai
	"$(BIN)/python" tests/offline.py npm rebuild --prefix $(LATEST) \
		@anthropic-ai/claude-code opencode-ai
	"$(BIN)/npm" list --prefix $(LATEST)
	TESTED_AGENTS=$(LATEST) "$(BIN)/python" tests/offline.py pytest tests/conformance $(ARGS)

# The phone page's main path and logins in other browsers. Not part of `make test`: see docs/contributing.md.
test-browsers: build chromium tests/hub/$(MODULES)
	sh tests/browsers/install.sh
	"$(BIN)/python" tests/offline.py pytest tests/browsers/main_path.py tests/browsers/hub_logins.py $(ARGS)

# Not tests: see docs/figures.md.
bench: build chromium programs
	"$(BIN)/python" tests/offline.py python -m tests.bench $(ARGS)

soak: build $(TEST_MODULES)
	"$(BIN)/python" tests/offline.py unshare --mount python -m tests.soak $(ARGS)

# The pictures in docs/images, taken by following the tutorial.
pictures: build chromium
	"$(BIN)/python" tests/offline.py python -m tests.manual.pictures

chromium: $(INSTALLED)
	sh tests/install-chromium.sh

programs:
	sh tests/install-programs.sh

kernels: $(INSTALLED)
	sh tests/install-kernels.sh

extensions: $(INSTALLED)
	sh tests/install-extensions.sh

.venv/bin/pip:
	$(PYTHON) -m venv .venv

# The front end is built below, and linked into place so that Lab serves each new build.
$(INSTALLED): pyproject.toml hatch_build.py | .venv/bin/pip
	rm -rf $(LINK)
	SKIP_JUPYTER_BUILDER=1 "$(BIN)/pip" install --editable '.[dev]'
	touch $@

# Not `npm ci`, which refuses a lock file that lacks some platform's optional binary.
%/$(MODULES): %/package-lock.json | $(INSTALLED)
	cd $* && npm install --no-save
	touch $@

$(BUILT): $(FRONT_END) labextension/$(MODULES) $(INSTALLED)
	cd labextension && npm run build
	rm -rf $(LINK)
	mkdir -p $(dir $(LINK))
	ln -s ../../../../jupyter_agents/labextension $(LINK)
	touch $@
