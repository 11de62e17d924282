# `make` builds .venv with conda if there is one, and otherwise with venv and pip.
#   PYTHON=python3.12  uses venv and pip with that interpreter; later runs remember it.
#   TORCH=cpu or cuda  chooses pip's torch. The default is cuda only where there is an NVIDIA driver.
# This file in .venv says that make built the folder, and holds the interpreter if pip was used.
MARK := .venv/made-by-make
CHOSEN_PYTHON := $(if $(filter command line,$(origin PYTHON)),$(PYTHON))
BUILT_WITH := $(shell cat $(MARK) 2>/dev/null)
PYTHON ?= $(or $(BUILT_WITH),python3)
CONDA := $(if $(CHOSEN_PYTHON)$(BUILT_WITH),,$(shell command -v micromamba || command -v mamba || command -v conda))
TORCH ?= $(if $(shell command -v nvidia-smi),cuda,cpu)
CPU_TORCH_INDEX ?= https://download.pytorch.org/whl/cpu
MACOS := $(filter Darwin,$(shell uname))
BIN := .venv/bin
PIP := $(BIN)/python -m pip install --quiet --root-user-action ignore --no-warn-conflicts
# On macOS, PyPI's FAISS and torch crash together over OpenMP. Elsewhere PyPI's FAISS is the faster: it has AVX2.
CONDA_FAISS := $(if $(MACOS),faiss-cpu)
REQUIREMENTS := import tomllib; p = tomllib.load(open("pyproject.toml", "rb"))["project"]; \
	print(*(r for r in p["dependencies"] + p["optional-dependencies"]["dev"] if r.split(">")[0] != "$(CONDA_FAISS)"), sep="\n")
# These are the versions that every dependency has wheels for, as in pyproject.toml.
CHECK_PYTHON := import sys; (3, 11) <= sys.version_info[:2] <= (3, 14) or sys.exit("This is Python %d.%d, and 3.11 to 3.14 is needed." \
	" Run make with PYTHON=python3.12, or install micromamba." % sys.version_info[:2])
CHECK_VENV_IS_OURS := test ! -e .venv || test -e $(MARK) || test -e .venv/installed \
	|| { echo ".venv was not made by make, so it is left alone. Move or remove it, and try again." >&2; exit 1; }
OTHER_PYTHON := $(if $(CHOSEN_PYTHON),$(filter-out $(BUILT_WITH),$(CHOSEN_PYTHON)))

.PHONY: install demo test lint rebuild

install: .venv/installed

.venv/installed: pyproject.toml environment.yml $(if $(OTHER_PYTHON),rebuild)
	@$(CHECK_VENV_IS_OURS)
ifneq ($(CONDA),)
	rm -rf .venv
	trap 'mkdir -p .venv && touch $(MARK)' EXIT; trap 'exit 130' INT TERM; \
		"$(CONDA)" env create --yes --quiet --prefix "$(CURDIR)/.venv" --file environment.yml
	$(if $(CONDA_FAISS),"$(CONDA)" install --yes --quiet --prefix "$(CURDIR)/.venv" --override-channels -c conda-forge $(CONDA_FAISS))
	$(BIN)/python -c '$(REQUIREMENTS)' > .venv/requirements.txt
	$(PIP) --requirement .venv/requirements.txt
	$(PIP) --no-deps --force-reinstall "$$(grep '^pillow[<>]' .venv/requirements.txt)"  # conda-forge's lacks AVIF
	$(PIP) --no-deps --editable .
else ifneq ($(MACOS),)
	@echo "On macOS pip's FAISS and torch crash together. Run \`brew install micromamba\`, then make with no PYTHON=." >&2
	@exit 1
else
	@"$(PYTHON)" -c '$(CHECK_PYTHON)'
	test "$(BUILT_WITH)" = "$(PYTHON)" || rm -rf .venv
	mkdir -p .venv && rm -f $@ && echo "$(PYTHON)" > $(MARK)
	"$(PYTHON)" -m venv .venv
	$(BIN)/python -c '$(REQUIREMENTS)' > .venv/requirements.txt
ifeq ($(TORCH),cpu)
	$(PIP) --index-url $(CPU_TORCH_INDEX) $$(grep -E '^torch(vision)?[<>]' .venv/requirements.txt) \
		|| { echo "Cannot install CPU torch. \`make TORCH=cuda\` takes PyPI's, which is several GB and needs no GPU." >&2; exit 1; }
else
	@echo "Installing torch with CUDA, which is several GB. \`make TORCH=cpu\` takes the small build."
endif
	$(PIP) --editable '.[dev]'
endif
	touch $@

demo: install
	$(BIN)/python -m nscl_nl.ui.demo .demo "$$PHOTOS"

test: install
	$(BIN)/python -m pytest -q

# mypy and import-linter do not follow setuptools' package-dir, so they read a copy that is laid out as it installs.
lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	copy=$$(mktemp -d) && trap 'rm -rf "$$copy"' EXIT \
		&& cp -R nscl_nl benchmarks pyproject.toml "$$copy" && cp -R index parsers ui "$$copy/nscl_nl" && cd "$$copy" \
		&& "$(CURDIR)/$(BIN)/mypy" -p nscl_nl && "$(CURDIR)/$(BIN)/mypy" benchmarks \
		&& "$(CURDIR)/$(BIN)/lint-imports" pyproject.toml --no-cache --no-logo
