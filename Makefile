CONDA := $(shell command -v micromamba || command -v mamba || command -v conda)
PYTHON ?= python3
BIN := .venv/bin
PIP := $(BIN)/python -m pip install --quiet --root-user-action ignore --no-warn-conflicts
# On macOS, PyPI's FAISS and torch crash together over OpenMP. Elsewhere PyPI's FAISS is the faster: it has AVX2.
CONDA_FAISS := $(if $(filter Darwin,$(shell uname)),faiss-cpu)
REQUIREMENTS := import tomllib; p = tomllib.load(open("pyproject.toml", "rb"))["project"]; \
	print(*(r for r in p["dependencies"] + p["optional-dependencies"]["dev"] if r.split(">")[0] != "$(CONDA_FAISS)"), sep="\n")

.PHONY: install demo test lint

install: .venv/installed

.venv/installed: pyproject.toml environment.yml
ifneq ($(CONDA),)
	rm -rf .venv
	"$(CONDA)" env create --yes --quiet --prefix "$(CURDIR)/.venv" --file environment.yml
	$(if $(CONDA_FAISS),"$(CONDA)" install --yes --quiet --prefix "$(CURDIR)/.venv" --override-channels -c conda-forge $(CONDA_FAISS))
	$(BIN)/python -c '$(REQUIREMENTS)' > .venv/requirements.txt
	$(PIP) --requirement .venv/requirements.txt
	$(PIP) --no-deps --force-reinstall "$$(grep '^pillow[<>]' .venv/requirements.txt)"  # conda-forge's lacks AVIF
	$(PIP) --no-deps --editable .
else
	$(PYTHON) -m venv .venv
	$(PIP) --editable '.[dev]'
endif
	touch $@

demo: install
	$(BIN)/python -m nscl_nl.ui.demo .demo "$$PHOTOS"

test: install
	$(BIN)/python -m pytest -q

# mypy and import-linter do not follow setuptools' package-dir, so they read an installed copy.
lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	rm -rf build && $(PIP) --no-deps --target build/typed .
	cd build/typed && ../../$(BIN)/mypy --config-file ../../pyproject.toml -p nscl_nl
	cd build/typed && ../../$(BIN)/mypy --config-file ../../pyproject.toml ../../benchmarks
	cd build/typed && ../../$(BIN)/lint-imports ../../pyproject.toml --no-cache --no-logo
	rm -rf build
