"""`audit`'s verdicts on the swaps of `opt-22`, against native runs of both versions.

From the repository's root: python experiments/swaps.py > experiments/results/swaps.md
The status is 1 if a swap that changes a run is not called wrong, or another one is.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from auditing.generated_swaps import EAGER, swaps

ROOT = Path(__file__).parents[1]
NATIVE = ("same", "differs", "faults", "hangs")
VERDICTS = ("right", "missed", "unknown", "wrong")


def verdicts(file: Path, checkout: Path) -> dict[str, dict[str, str]]:
    command = [sys.executable, "-m", "polyloop", "audit", file, "--opt", "opt-22", "--json"]
    environment = os.environ | {"PYTHONPATH": str(checkout.resolve())}
    printed = subprocess.run(
        [*command, "--", *EAGER], cwd=checkout, env=environment, stdout=subprocess.PIPE
    ).stdout
    return {nest["function"]: nest for nest in json.loads(printed)["nests"]}


def table(first: str, rows: dict[str, list[int]], columns: tuple[str, ...]) -> str:
    lines = [[first, *columns], ["---"] + ["---:"] * len(columns)]
    lines += [[name, *map(str, numbers)] for name, numbers in rows.items()]
    return "".join(f"| {' | '.join(line)} |\n" for line in lines)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=2)
    parser.add_argument("--nests", type=int, default=300, help="how many to draw")
    parser.add_argument("--checkout", type=Path, default=ROOT, help="the polyloop to judge")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        file, made = swaps(arguments.seed, arguments.nests, folder)
        found = verdicts(file, arguments.checkout)
    counts, mistakes = Counter[tuple[str, str]](), 0
    for name, swap in made.items():
        verdict, is_changed = found[name]["interchange"], swap.native != "same"
        counts[swap.native, verdict] += 1
        for feature in swap.features:
            counts[feature, "swaps"] += 1
            counts[feature, "change a run"] += is_changed
            counts[feature, "called wrong"] += verdict == "wrong"
        is_mistake = is_changed != (verdict == "wrong")
        mistakes += is_mistake
        if is_mistake or verdict == "unknown":
            print(f"{swap.source}{swap.native}, {verdict}: {found[name]['note']}", file=sys.stderr)
    features = sorted({feature for swap in made.values() for feature in swap.features})
    totals = ("swaps", "change a run", "called wrong")
    print(
        "# The swaps of opt-22\n",
        f"Of {arguments.nests} nests from seed {arguments.seed}, {len(made)} are swapped with the "
        f"cost model off. On {mistakes} of them, `audit` and the native runs disagree.\n",
        table("native run", {n: [counts[n, v] for v in VERDICTS] for n in NATIVE}, VERDICTS),
        table("feature", {f: [counts[f, total] for total in totals] for f in features}, totals),
        sep="\n",
        end="",
    )
    return int(mistakes > 0)


if __name__ == "__main__":
    sys.exit(main())
