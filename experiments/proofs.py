"""How much `prove` proves, and whether it ever proves what is false.

From the repository's root: python experiments/proofs.py > experiments/results/proofs.md
That makes every set and judges it. The two steps can also be taken alone:

    python experiments/proofs.py make reorder build/pairs/reorder --seed 3 --count 20
    python experiments/proofs.py judge build/pairs/reorder --results build/first.jsonl

`judge` takes any folders of the form that `proof_pairs/pair.py` describes. Its status is 1 if an
answer contradicts a run or what is known of a pair.
"""

import argparse
import sys
import tempfile
from functools import partial
from itertools import islice
from pathlib import Path

sys.path += [str(Path(__file__).parent), str(Path(__file__).parents[1] / "tests")]

from proof_pairs import emitted, mutants, passes, written
from proof_pairs.judging import judged
from proof_pairs.report import report

# Each with the number of its pairs. None is all that there are.
SETS = {
    "natural": (emitted.natural, None),
    "reorder": (emitted.reorder, 120),
    **{f"llvm-{name}": (partial(passes.results, name), 30) for name in passes.PASSES},
    "wrong-swaps": (passes.wrong_swaps, 40),
    "mutants": (mutants.mutants, 1000),
    "equal": (partial(written.written, "equal"), None),
    "fool": (partial(written.written, "different"), None),
}


def make(name: str, folder: Path, seed: int, count: int | None = None) -> Path:
    pairs, usual = SETS[name]
    if any(folder.glob("*")):
        raise SystemExit(f"{folder} is not empty")
    for pair in islice(pairs(seed), usual if count is None else count):
        pair.write(folder)
    return folder


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    commands = parser.add_subparsers(dest="command")
    making, judging = commands.add_parser("make"), commands.add_parser("judge")
    making.add_argument("set", choices=SETS)
    making.add_argument("folder", type=Path)
    making.add_argument("--seed", type=int, default=1)
    making.add_argument("--count", type=int)
    judging.add_argument("folders", type=Path, nargs="+", help="sets, or single pairs")
    judging.add_argument("--jobs", type=int, default=1)
    judging.add_argument("--every", type=int, default=1, help="take only every so many pairs")
    judging.add_argument("--results", type=Path, help="keep the answers here, and resume from it")
    judging.add_argument("--witness", action="store_true", help="search where there is no proof")
    judging.add_argument("--check", action="store_true", help="run `verify` on what is proved")
    judging.add_argument("--list", action="store_true", help="list the pairs that stay unknown")
    given = parser.parse_args()
    if given.command == "make":
        make(given.set, given.folder, given.seed, given.count)
        return 0
    if given.command == "judge":
        files = (sorted(folder.rglob("pair.json"))[:: given.every] for folder in given.folders)
        folders = [file.parent.resolve() for own in files for file in own]
        if not folders:
            raise SystemExit("there is no pair.json in these folders")
        answers = judged(folders, given.jobs, given.results, given.witness, given.check)
        return report(answers, given.list)
    with tempfile.TemporaryDirectory() as name:
        sets = [make(own, Path(name, own), seed=2) for own in SETS]
        folders = [pair for own in sets for pair in sorted(own.glob("*"))]
        return report(judged(folders, 1, None, witness=True, check=True), lists=False)


if __name__ == "__main__":
    sys.exit(main())
