"""Generated nests under random passes, built and compared until enough of them have run.

From the repository's root: python experiments/differential.py > experiments/results/differential.md
A fault goes to standard error, and the count starts again. A seed gives the same batch again.
The count is saved after each batch, and a run resumes from what it finds.
"""

import argparse
import json
import sys
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from dataclasses import asdict, dataclass, field
from functools import partial
from itertools import count
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from generated.batches import run_batch

from polyloop import limits

BATCH = 20
RECORD = Path(__file__).parent / "results" / "differential.json"
# A nest that takes longer is refused, and a refusal tests nothing.
limits.SECONDS = 1.0


@dataclass
class Record:
    """`counts` is of the seeds from `first` to `last`, and `faulty` are those with a fault."""

    first: int
    last: int
    faulty: list[int] = field(default_factory=list)
    counts: dict[str, int] = field(default_factory=dict)

    @property
    def ran(self) -> int:
        return self.counts.get("ran", 0)


def extend(record: Record, nests: int, jobs: int, path: Path) -> None:
    seeds = count(record.last + 1)
    with ProcessPoolExecutor(jobs, max_tasks_per_child=20) as pool:
        start = partial(pool.submit, run_batch, size=BATCH)
        pending = [start(next(seeds)) for _ in range(2 * jobs) if record.ran < nests]
        while pending:
            outcome = pending.pop(0).result()
            record.last += 1
            record.counts = dict(Counter(record.counts) + outcome.counts)
            if outcome.faults:
                print(f"FAULT after {record.ran} nests:", *outcome.faults, file=sys.stderr)
                record.faulty.append(record.last)
                record.counts, record.first = {}, record.last + 1
            path.write_text(json.dumps(asdict(record)))
            print(record.ran, "nests ran", file=sys.stderr)
            pending += [start(next(seeds))] if record.ran < nests else []


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--nests", type=int, default=10_000)
    parser.add_argument("--seed", type=int, default=2000)
    parser.add_argument("--jobs", type=int, default=2)
    parser.add_argument("--record", type=Path, default=RECORD)
    given = parser.parse_args()
    record = Record(given.seed, given.seed - 1)
    if given.record.exists():
        record = Record(**json.loads(given.record.read_text()))
    extend(record, given.nests, given.jobs, given.record)
    before = f" Before them, these had one: {', '.join(map(str, record.faulty))}."
    print(f"Seeds {record.first} to {record.last}, with no fault.{before * bool(record.faulty)}\n")
    print("| | Nests |\n|---|--:|")
    for name in sorted(record.counts, key=lambda name: (name != "ran", ":" in name, name)):
        print(f"| {'new code ran' if name == 'ran' else name} | {record.counts[name]:,} |")
    return int(bool(record.faulty))


if __name__ == "__main__":
    sys.exit(main())
