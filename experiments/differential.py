"""Generated nests under random passes, built and compared until enough of them have run.

From the repository's root: python experiments/differential.py > experiments/results/differential.md
A fault goes to standard error, and the count starts again. A seed gives the same batch again.
"""

import argparse
import sys
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from itertools import count
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from generated.batches import run_batch

from polyloop import limits

BATCH = 20
# A nest that takes longer is refused, and a refusal tests nothing.
limits.SECONDS = 1.0


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--nests", type=int, default=10_000)
    parser.add_argument("--seed", type=int, default=2000)
    parser.add_argument("--jobs", type=int, default=2)
    given = parser.parse_args()
    counts, seeds = Counter(), count(given.seed)
    first, seed, faults = given.seed, given.seed - 1, 0
    with ProcessPoolExecutor(given.jobs, max_tasks_per_child=20) as pool:
        start = partial(pool.submit, run_batch, size=BATCH)
        pending = [start(next(seeds)) for _ in range(2 * given.jobs)]
        while pending:
            outcome, seed = pending.pop(0).result(), seed + 1
            counts += outcome.counts
            if outcome.faults:
                print(f"FAULT after {counts['ran']} nests:", *outcome.faults, file=sys.stderr)
                counts, first, faults = Counter(), seed + 1, faults + len(outcome.faults)
            print(counts["ran"], "nests ran", file=sys.stderr)
            pending += [start(next(seeds))] if counts["ran"] < given.nests else []
    before = f" The seeds from {given.seed} before them had {faults}." * bool(faults)
    print(f"Seeds {first} to {seed}, with no fault.{before}\n")
    print("| | Nests |\n|---|--:|")
    for name in sorted(counts, key=lambda name: (name != "ran", ":" in name, name)):
        print(f"| {'new code ran' if name == 'ran' else name} | {counts[name]:,} |")
    return int(bool(faults))


if __name__ == "__main__":
    sys.exit(main())
