CONDA := $(shell command -v micromamba || command -v mamba || command -v conda)
PYTHON ?= python3
BIN := .venv/bin
PIP := $(BIN)/python -m pip install --quiet --root-user-action ignore --no-warn-conflicts
# conda-forge's FAISS goes by another name, so pip would install a second one over it.
REQUIREMENTS := import tomllib; p = tomllib.load(open("pyproject.toml", "rb"))["project"]; \
	print(*(r for r in p["dependencies"] + p["optional-dependencies"]["dev"] if "faiss" not in r), sep="\n")

.PHONY: install demo test lint

install: .venv/installed

.venv/installed: pyproject.toml environment.yml
ifneq ($(CONDA),)
	rm -rf .venv
	"$(CONDA)" env create --yes --quiet --prefix "$(CURDIR)/.venv" --file environment.yml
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

# mypy does not follow setuptools' package-dir, so it reads an installed copy.
lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	rm -rf build && $(PIP) --no-deps --target build/typed .
	cd build/typed && ../../$(BIN)/mypy --config-file ../../pyproject.toml -p nscl_nl
	cd build/typed && ../../$(BIN)/mypy --config-file ../../pyproject.toml ../../benchmarks
	rm -rf build
