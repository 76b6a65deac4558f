PYTHON ?= python3
BIN := .venv/bin
VENV := .venv/.installed
NODE := js/node_modules/.package-lock.json
# No browser, no pretrained model and no pool of workers.
QUICK := --ignore=tests/browser --ignore=tests/real --ignore=tests/corpus/test_executors.py

.PHONY: demo check test test-slow test-hosts test-oldest bench gpu lint format bundle chromium firefox

demo: $(VENV)
	$(BIN)/jupyter lab notebooks/quickstart.ipynb $(if $(filter 0,$(shell id -u)),--allow-root)

check: lint
	OMP_NUM_THREADS=1 $(BIN)/pytest --quiet --numprocesses=2 $(QUICK)

test: lint chromium
	$(BIN)/pytest

test-slow: $(VENV)
	$(BIN)/pytest -m slow

test-hosts: $(VENV) $(NODE) chromium firefox
	$(BIN)/pip install --quiet --constraint constraints.txt --editable ".[hosts]"
	$(BIN)/pytest -m hosts

test-oldest:
	$(PYTHON) -m venv .venv/oldest
	.venv/oldest/bin/pip install --quiet --constraint tests/hosts/oldest.txt --editable ".[dev]"
	.venv/oldest/bin/pytest --ignore=tests/browser

bench: $(VENV) chromium
	for name in speed latency memory; do $(BIN)/python -m benchmarks.$$name || exit; done

# The report is printed even if a test fails, since that is when it is wanted.
gpu: export HF_HUB_OFFLINE = 1
gpu: $(VENV)
	$(BIN)/pytest --quiet --disable-warnings tests/classifiers/test_devices.py; tests=$$?; \
	$(BIN)/python -m benchmarks.gpu && exit $$tests

lint: $(VENV) $(NODE)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/python js/generate_types.py --check
	cd js && npm run --silent check

format: $(VENV) $(NODE)
	$(BIN)/ruff format .
	$(BIN)/ruff check --fix .
	cd js && npm run --silent format

bundle: $(VENV) $(NODE)
	$(BIN)/python js/generate_types.py
	cd js && npm run --silent build

# The tests use $CHROMIUM, or one on the PATH, or else Playwright's own.
chromium: $(VENV)
	@$(BIN)/python -c "from tests.browser.lab import find_chromium; exit(not find_chromium())" \
	|| { [ "$$(id -u)" = 0 ] && grep -qs '^ID=debian' /etc/os-release && apt-get update -qq \
		&& DEBIAN_FRONTEND=noninteractive apt-get install -y -qq chromium; } \
	|| $(BIN)/playwright install chromium

firefox:
	@[ -n "$$FIREFOX" ] || command -v firefox-esr || command -v firefox \
	|| { apt-get update -qq \
		&& DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends firefox-esr; }

$(VENV): pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable ".[dev]"
	touch $@

$(NODE): js/package-lock.json
	cd js && npm ci --no-audit --no-fund
