"""Generated nests under random passes and plain `opt`, built and compared until enough have run.

From the repository's root: python experiments/differential.py > experiments/results/differential.md
Each fault and new warning goes to standard error, with the seed that gives its batch again. A fault
makes the status 1, and so does a pass, a feature or a build that too few nests went through.
In each batch, `--proofs` nests also go to `prove`. Where it and the runs disagree, that is a fault.

To see that it finds known faults, put a checkout of commit 615b044 on PYTHONPATH and give
`--nests 600 --jobs 1 --proofs 0`.
That result is in results/differential-of-615b044.md.
"""

import argparse
import os
import subprocess
import sys
import time
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from itertools import count
from pathlib import Path

TESTS = Path(__file__).parents[1] / "tests"
sys.path.insert(0, str(TESTS))
os.environ["POLYLOOP_MACHINE"] = str(TESTS / "machines" / "reference.toml")

from generated.batches import COMPILERS, WANTED, run_batch  # noqa: E402

import polyloop  # noqa: E402
from polyloop import limits  # noqa: E402

BATCH = 30
# A few nests would take most of the time. One that needs more is refused, and is not counted.
limits.SECONDS, limits.ISL_OPERATIONS = 2.0, 300_000


def run(first: int, nests: int, jobs: int, proofs: int) -> tuple[Counter[str], int]:
    """The counts, and the last seed."""
    counts, seeds, last = Counter[str](), count(first), first - 1
    with ProcessPoolExecutor(jobs, max_tasks_per_child=20) as pool:
        start = partial(pool.submit, run_batch, size=BATCH, proofs=proofs)
        pending = [start(next(seeds)) for _ in range(jobs + 1)]
        while pending:
            outcome, last = pending.pop(0).result(), last + 1
            counts += outcome.counts
            for warning in outcome.warnings:
                print("WARNING in", warning, file=sys.stderr)
            for fault in outcome.faults:
                print("FAULT in", fault, file=sys.stderr)
            print(counts["ran"], "nests ran", file=sys.stderr)
            pending += [start(next(seeds))] if counts["ran"] < nests else []
    return counts, last


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--nests", type=int, default=5000)
    parser.add_argument("--seed", type=int, default=2000)
    parser.add_argument("--jobs", type=int, default=2)
    parser.add_argument("--proofs", type=int, default=3)
    given = parser.parse_args()
    describe = "git", "-C", str(Path(polyloop.__file__).parent), "rev-parse", "--short", "HEAD"
    commit, started = subprocess.check_output(describe, text=True).strip(), time.monotonic()
    counts, last = run(given.seed, given.nests, given.jobs, given.proofs)
    faults = sum(number for name, number in counts.items() if name.startswith("fault"))
    least = max(1, given.nests // 1000)
    rare = [name for name in (*WANTED, *(f"build: {c}" for c in COMPILERS)) if counts[name] < least]
    print(
        f"polyloop at {commit}, seeds {given.seed} to {last} in batches of {BATCH}, "
        f"{(time.monotonic() - started) / 60:.0f} minutes with --jobs {given.jobs}. "
        f"Faults: {faults or 'none'}.",
        f"Seen fewer than {least} times: {', '.join(rare) or 'nothing that it draws'}.\n",
        "| | Nests |\n|---|--:|",
        sep="\n",
    )
    for name in sorted(counts, key=lambda name: (name != "ran", ":" in name, name)):
        print(f"| {'new code ran' if name == 'ran' else name} | {counts[name]:,} |")
    return int(bool(faults or rare))


if __name__ == "__main__":
    sys.exit(main())
