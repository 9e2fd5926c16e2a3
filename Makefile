# `make demo` and `make test` install all they need into .venv.
VENV ?= .venv
BIN := $(VENV)/bin
UV := $(shell command -v uv >/dev/null 2>&1 && uv --version >/dev/null 2>&1 && echo uv || echo .venv-uv/bin/uv)
SYSTEM := $(shell uname -sm)
OLD_GLIBC := $(shell getconf GNU_LIBC_VERSION 2>/dev/null | awk '{split($$2, v, "."); if (v[2] < 39) print "yes"}')
# TFX 1.21 needs glibc 2.39; on an older Linux, Python 3.10 selects TFX 1.16. uv cannot see pyenv's idle versions.
PYENV_310 := $(lastword $(wildcard $(or $(PYENV_ROOT),$(HOME)/.pyenv)/versions/3.10.*/bin/python))
PYTHON ?= $(if $(OLD_GLIBC),$(or $(PYENV_310),3.10),>=3.11,<3.14)
SUPPORTED := widedeep needs x86-64 Linux with Python 3.10, or Python 3.11-3.13 with glibc 2.39 or newer (Debian 13, \
Ubuntu 24.04), or macOS on Arm with Python 3.10-3.13. On Windows, use WSL. Choose a Python with: make PYTHON=python3.10

.PHONY: install demo test lint benchmark
install: $(VENV)/.installed

demo: install
	$(BIN)/widedeep demo

test: install
	$(BIN)/pytest

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

benchmark: install
	$(BIN)/python -m benchmarks.end_to_end $(ARGS)

include $(wildcard make/*.mk)

$(VENV)/.installed: pyproject.toml constraints.txt | $(filter-out uv,$(UV))
	@case "$(SYSTEM)" in "Linux x86_64" | "Darwin arm64") ;; *) echo "$(SUPPORTED)" >&2; exit 2 ;; esac
	@test -e $@ || $(UV) venv --quiet --allow-existing --python "$(PYTHON)" $(VENV) || { echo "$(SUPPORTED)" >&2; exit 2; }
	@echo "Installing into $(VENV) ..."
	@$(UV) pip install --quiet --python $(BIN)/python --compile-bytecode --constraints constraints.txt \
		--editable ".[dev]" || { echo "$(SUPPORTED)" >&2; exit 2; }
	@touch $@

.venv-uv/bin/uv:
	python3 -m venv .venv-uv
	.venv-uv/bin/pip install --quiet uv
