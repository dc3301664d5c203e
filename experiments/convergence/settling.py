"""Does the default model settle in one run, from every legal starting order?

Every nest is explored in memory. Every `--reread`-th is also taken through C text from each of
its starts: it is optimised, emitted, read without the marks, and optimised again.
The results are stored as it goes, and a second call resumes.
"""

import argparse
import json
import time
from pathlib import Path
from typing import Any

from generated import MACHINE, RESULTS, nests, store

import polyloop
from polyloop.api import inputs
from polyloop.api.converge import unmarked
from polyloop.decide.convergence import explore
from polyloop.decide.sketch import generate

BATCH = 50


def moves_again(nest: polyloop.Nest) -> bool:
    """Whether a second run changes the emitted code, but for the original behind a guard."""
    once = nest.optimize("interchange", machine=MACHINE)
    again = unmarked(polyloop.read("generated.c", source=once.code())).nests()
    again = again[:-1] if once.changed and once.assumptions else again
    return any(part.optimize("interchange", machine=MACHINE).changed for part in again)


def through_text(seed: int, number: int, results: dict[str, Any]) -> None:
    nest = polyloop.read("generated.c", source=generate(seed, number, True).to_c()).nest()
    for order in (entry.order for entry in nest.rank("source-order") if entry.legal):
        results["starts read back"] += 1
        if moves_again(nest.permute(*order)):
            results["moved after reading back"].append(f"{number}: {','.join(order)}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--nests", type=int, default=10_000)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--reread", type=int, default=50)
    parser.add_argument("--seconds", type=float, default=float("inf"), help="pause after this long")
    parser.add_argument("--out", type=Path, default=RESULTS / "settling.json")
    arguments = parser.parse_args()
    counts = dict.fromkeys(("nests", "starts", "starts that move", "starts read back"), 0)
    results = {"seed": arguments.seed, **counts, "unsettled": [], "moved after reading back": []}
    if arguments.out.exists():
        results = json.loads(arguments.out.read_text())
    setting, end = inputs.setting("locality", None, MACHINE, None), time.time() + arguments.seconds
    while results["nests"] < arguments.nests and time.time() < end:
        numbers = range(results["nests"], min(results["nests"] + BATCH, arguments.nests))
        for number, nest in zip(numbers, nests(results["seed"], numbers, True), strict=True):
            landscape = explore(nest._model, setting)
            results["starts"] += len(landscape.starts)
            results["starts that move"] += sum(landscape.distances[s] > 0 for s in landscape.starts)
            if landscape.runs_to_settle not in (0, 1):
                results["unsettled"].append(number)
            if number % arguments.reread == 0:
                through_text(results["seed"], number, results)
        results["nests"] = numbers.stop
        store(arguments.out, results)


if __name__ == "__main__":
    main()
