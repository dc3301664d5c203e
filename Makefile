PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check --constraint constraints.txt

.PHONY: demo test lint wheel paper measure learning lock

demo: $(VENV)/core
	@mkdir -p build
	$(BIN)/polyloop deps examples/matmul.c
	$(BIN)/polyloop opt examples/matmul.c --size n=600 -o build/matmul.c
	$(BIN)/polyloop verify examples/matmul.c build/matmul.c --size n=600 --time

# Tests start the command often, and Python may have been told to keep no bytecode. This kind is
# checked against the text of its source, so it is never stale. One worker runs all tests of a file,
# so what they share is made once.
test: $(VENV)/dev
	$(BIN)/python -m compileall -q -j0 --invalidation-mode checked-hash polyloop models
	$(BIN)/pytest --quiet --numprocesses auto --dist loadfile --no-loadscope-reorder

lint: $(VENV)/dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

# The main job from a built wheel, with no extras, in a new environment outside the checkout.
wheel: $(VENV)/dev
	set -e; away=$$(mktemp -d); trap 'rm -rf "$$away"' EXIT; \
	$(BIN)/python -m pip wheel --quiet --disable-pip-version-check --no-deps --wheel-dir "$$away" .; \
	$(PYTHON) -m venv "$$away/venv"; \
	"$$away/venv/bin/pip" install --quiet --disable-pip-version-check --constraint constraints.txt "$$away"/*.whl; \
	cp examples/matmul.c examples/learn.py "$$away"; cd "$$away"; PATH="$$away/venv/bin:$$PATH"; \
	polyloop models; \
	polyloop misses matmul.c --size n=64 --simulate; \
	polyloop opt matmul.c -o fast.c; \
	polyloop verify matmul.c fast.c; \
	python learn.py 4

paper: $(VENV)/dev
	$(BIN)/python -m paper --out build/paper.pdf

# Every stored result, afresh. Needs a quiet machine, the packages in .ci/run, Polly, OpenBLAS, Csmith and gcc-16.
# Experiments resume from what they find, so the old results first move to build/. `ablations`
# takes over the times of `models`. PolyBench is not in the repository, so its times stay.
RESULTS := experiments/results
measure: $(VENV)/dev
	mkdir -p build $(RESULTS)
	before=$$(mktemp -d build/before.XXXXXX); \
	  find $(RESULTS) -mindepth 1 -maxdepth 1 ! -name .gitignore ! -name polybench.csv ! -name '*-held-out.md' -exec mv {} "$$before" \;
	mkdir -p $(RESULTS)/locality
	set -e; for study in models ablations shapes misses convergence speed unroll quick schedules strategies fresh-orders fresh-schedules; do \
	  $(BIN)/polyloop study run experiments/$$study.toml --out $(RESULTS)/$$study; \
	done
	$(BIN)/python experiments/convergence/agreement.py plain --nests 600
	$(BIN)/python experiments/convergence/agreement.py varied --nests 300 --seed 101
	$(BIN)/python experiments/convergence/gcc.py
	$(BIN)/python experiments/convergence/family.py
	$(BIN)/python experiments/convergence/search.py
	$(BIN)/python experiments/convergence/repairs.py --nests 1000
	$(BIN)/python experiments/convergence/settling.py
	$(BIN)/python experiments/learning/coverage.py > $(RESULTS)/coverage.md
	$(BIN)/python experiments/locality/speed.py > $(RESULTS)/locality/speed.csv
	$(BIN)/python experiments/natural.py held-out --rounds 3 --peer gcc-16 > $(RESULTS)/peers.md
	$(BIN)/python experiments/natural.py held-out --rounds 3 --peer gcc-16 --fast-math > $(RESULTS)/peers-fast-math.md
	set -e; for script in natural languages latency limits matmul proofs differential races csmith swaps learned tune; do \
	  $(BIN)/python experiments/$$script.py > $(RESULTS)/$$script.md; \
	done

# The experiments of docs/learning.md. They take hours of a quiet machine, and the studies resume.
learning: $(VENV)/dev
	set -e; for study in written generated fusion choosers; do \
	  $(BIN)/polyloop study run experiments/$$study.toml --out $(RESULTS)/$$study; \
	done
	$(BIN)/python experiments/learning/curve.py --svg docs/curve.svg > $(RESULTS)/curve.md
	$(BIN)/python experiments/learning/workers.py > $(RESULTS)/workers.md

# Pin the newest versions that pyproject.toml allows.
lock:
	rm -rf build/lock
	$(PYTHON) -m venv build/lock
	build/lock/bin/pip install --quiet --editable '.[all,dev]'
	build/lock/bin/pip freeze --exclude-editable > constraints.txt

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/core: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) --editable .
	@touch $@

$(VENV)/dev: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) --editable '.[all,dev]'
	@touch $@ $(VENV)/core
