"""The verdicts of `deps` on generated OpenMP loops, against an oracle that runs their threads.

From the repository's root: python experiments/races.py > experiments/results/races.md
Each program is first given to gcc, to see that its pragmas are valid. A contradiction goes to
standard error with its seed, and makes the exit status 1.
"""

import argparse
import subprocess
import sys
from collections import Counter
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from generated.openmp import generate
from generated.race_verdicts import outcome

VERDICTS = "race", "no races", "unknown"


def is_valid(seed: int) -> bool:
    command = ["gcc", "-fopenmp", "-S", "-o", "-", "-x", "c", "-"]
    source = generate(seed).source
    return not subprocess.run(command, input=source, text=True, capture_output=True).returncode


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--first", type=int, default=10_000, help="the first seed")
    parser.add_argument("--programs", type=int, default=1000)
    options = parser.parse_args()
    seed, found = options.first, []
    while len(found) < options.programs:
        if is_valid(seed):
            found.append(own := outcome(seed))
            if own.missed or own.invented:
                print(f"seed {seed}: missed {own.missed}, invented {own.invented}", file=sys.stderr)
        seed += 1
    wrong = sum(bool(own.missed or own.invented) for own in found)
    decided = sum(own.verdict != "unknown" for own in found)
    print(
        f"Seeds {options.first} to {seed - 1}, of which gcc accepts {len(found):,}. "
        f"{decided:,} are decided, and {wrong} contradict the oracle: "
        f"{sum(bool(own.missed) for own in found)} miss a variable that has a race, and "
        f"{sum(bool(own.invented) for own in found)} are sure of a race that is none.\n"
    )
    rows = {
        "the oracle finds a race": [own for own in found if own.has_race],
        "the oracle finds none": [own for own in found if not own.has_race],
    }
    for feature in sorted(set().union(*(own.features for own in found))):
        rows[f"with {feature}"] = [own for own in found if feature in own.features]
    print(f"| Programs | {' | '.join(VERDICTS)} |\n|---|--:|--:|--:|")
    for name, members in rows.items():
        counts = Counter(own.verdict for own in members)
        print(f"| {name} | {' | '.join(str(counts[verdict]) for verdict in VERDICTS)} |")
    return int(wrong > 0)


if __name__ == "__main__":
    sys.exit(main())
