"""Does the default model settle in one run, from every legal starting order?

Every nest is explored in memory. Every 50th is also taken through C text from each of
its starts: it is optimised, emitted, read without the marks, and optimised again.
"""

from typing import Any

from generated import MACHINE, batches, nests, parser

import polyloop
from polyloop.api import inputs
from polyloop.api.converge import unmarked
from polyloop.convergence.runs import explore
from polyloop.sketch.c import to_c
from polyloop.sketch.regular import generate


def moves_again(nest: polyloop.Nest) -> bool:
    """Whether a second run changes the emitted code, but for the original behind a guard."""
    once = nest.optimize("interchange", machine=MACHINE)
    again = unmarked(polyloop.read("generated.c", source=once.code())).nests()
    again = again[:-1] if once.changed and once.assumptions else again
    return any(part.optimize("interchange", machine=MACHINE).changed for part in again)


def through_text(seed: int, number: int, results: dict[str, Any]) -> None:
    nest = polyloop.read("generated.c", source=to_c(generate(seed, number, True))).nest()
    for order in (entry.order for entry in nest.rank("source-order") if entry.legal):
        results["starts read back"] += 1
        if moves_again(nest.permute(*order)):
            results["moved after reading back"].append(f"{number}: {','.join(order)}")


def main() -> None:
    arguments = parser(__doc__, nests=10_000, seed=0).parse_args()
    results: dict[str, Any] = dict.fromkeys(("starts", "starts that move", "starts read back"), 0)
    results |= {"unsettled": [], "moved after reading back": []}
    setting = inputs.setting("locality", None, MACHINE, None)
    for numbers in batches(arguments, "settling", results):
        for number, nest in zip(numbers, nests(arguments.seed, numbers, True), strict=True):
            landscape = explore(nest._model, setting)
            results["starts"] += len(landscape.starts)
            results["starts that move"] += sum(landscape.distances[s] > 0 for s in landscape.starts)
            if landscape.runs_to_settle not in (0, 1):
                results["unsettled"].append(number)
        through_text(arguments.seed, numbers[0], results)


if __name__ == "__main__":
    main()
