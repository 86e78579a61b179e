PYTHON ?= python3
CORES ?= all
BIN := .venv/bin
INSTALLED := .venv/.installed

.PHONY: bench setup quick study test lint

setup: $(INSTALLED)

$(INSTALLED): pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("sekf-transfer needs Python 3.11 or newer, and $(PYTHON) is %d.%d. Try: make setup PYTHON=python3.12" % sys.version_info[:2])'
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[dev]'
	touch $@

quick: setup
	$(BIN)/snakemake --cores $(CORES) all --configfile config/quick.yaml

study: setup
	$(BIN)/snakemake --cores $(CORES) all

# The model that ships with the package is the full study's TCLab source, with its informed prior.
builtin: setup
	$(BIN)/snakemake --cores $(CORES) results/full/priors/tclab.safetensors
	cp results/full/priors/tclab.safetensors src/sekf_transfer/models/builtin/

test: setup
	$(BIN)/pytest

.PHONY: check-conda check-package check-slurm

check-conda check-package: check-%: setup
	$(BIN)/pytest tests/workflow -m $*

check-slurm: setup
	tests/workflow/with-slurm $(BIN)/pytest tests/workflow -m slurm

# The peers go in a folder of their own, so that nothing else can come to depend on them.
.venv-peers/.installed: benchmarks/speed/peers.txt | $(INSTALLED)
	rm -rf $(@D)
	$(BIN)/pip install --quiet --no-deps --target $(@D) --requirement $<
	touch $@

bench: setup .venv-peers/.installed
	@PYTHONPATH=.venv-peers $(BIN)/python -m benchmarks.speed $(TABLES)

lint: setup
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/snakefmt --check Snakefile workflow
	$(BIN)/snakemake --lint
