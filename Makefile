PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test test-bridge lint docs

demo: .venv/.plain
	$(BIN)/scrimmage compare

test: .venv/.dev
	PYTHONDONTWRITEBYTECODE= SCRIMMAGE_THREADS=1 $(BIN)/pytest -q --durations 10 -n auto --maxprocesses 4 --dist loadgroup

# The Minecraft bridge against a real server. Needs Node.js 20 or later, and 600 MB.
test-bridge: .venv/.dev
	cd tests_bridge && npm install --no-package-lock --no-audit --no-fund
	$(BIN)/pytest tests_bridge

lint: .venv/.dev docs
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# The manual as a site, in site/. A broken link, or a page that the nav lacks, fails it.
docs: .venv/.dev
	$(BIN)/mkdocs build --strict

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "scrimmage needs Python 3.11 or later. Name one: make PYTHON=python3.12")'
	$(PYTHON) -m venv .venv || { rm -rf .venv; exit 1; }

.venv/.plain: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/pip install --quiet --disable-pip-version-check -c constraints.txt -e .
	@touch $@

# uv, because pip takes minutes over the peer frameworks that the tests run.
.venv/.dev: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/pip install --quiet --disable-pip-version-check uv
	$(BIN)/uv pip install --quiet --compile-bytecode --python $(BIN)/python -c constraints.txt -e '.[dev]'
	@touch $@ .venv/.plain
