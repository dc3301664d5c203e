"""Does the search find a cycle for each LLVM model, how soon, and does `opt` confirm it?"""

import time
from itertools import product
from typing import Any

from generated import RESULTS, store

import polyloop


def search(version: int, line_size: int, seed: int) -> dict[str, Any]:
    model, options, start = f"llvm-{version}", {"line-size": line_size}, time.process_time()
    nest = polyloop.find_cycle(model, options=options, seed=seed)
    seconds = round(time.process_time() - start, 1)
    found = nest and polyloop.converge(nest, model, options=options, opt=f"opt-{version}")
    print(model, options, seed, seconds)
    return {
        "llvm": version,
        "line size": line_size,
        "seed": seed,
        "cpu seconds": seconds,
        "confirmed": bool(found and found.opt_runs == found.runs),
        "source": nest and nest.to_c(),
    }


if __name__ == "__main__":
    cases = product((15, 16, 22), (0, 64), range(2))
    store(RESULTS / "search.json", {"searches": [search(*case) for case in cases]})
