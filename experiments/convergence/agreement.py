"""How often do the LLVM models do what the real `opt` does?

A nest agrees if the order is the same after every run, up to the first that repeats.
"""

from itertools import product
from typing import Any

from generated import batches, nests, parser

import polyloop
from polyloop.api import inputs
from polyloop.api.converge import replayed
from polyloop.convergence.runs import follow

COUNTS = ("compared", "agree", "opt moves", "opt is endless", "opt fails")


def compare(batch: list[polyloop.Nest], version: int, line_size: int, row: dict[str, Any]) -> None:
    setting = inputs.setting(f"llvm-{version}", {"line-size": line_size}, None, None)
    for nest, real in zip(batch, replayed(batch, f"opt-{version}", setting.model), strict=True):
        if isinstance(real, str):
            row["opt fails"] += 1
            continue
        agrees = [list(order) for order in follow(nest._model, setting).runs] == real
        row["compared"] += 1
        row["agree"] += agrees
        row["opt moves"] += real[1] != real[0]
        row["opt is endless"] += real[-1] != real[-2]
        if not agrees:
            row["differ"] = f"{row['differ']} {nest.function}".strip()


def main() -> None:
    options = parser(__doc__, nests=1000, seed=100)
    options.add_argument("family", choices=("plain", "varied"))
    arguments = options.parse_args()
    cases = {f"llvm-{v}, line size {size}": (v, size) for v, size in product((15, 16, 22), (0, 64))}
    results = {name: {**dict.fromkeys(COUNTS, 0), "differ": ""} for name in cases}
    for numbers in batches(arguments, f"agreement-{arguments.family}", results):
        batch = nests(arguments.seed, numbers, arguments.family == "varied")
        for name, case in cases.items():
            compare(batch, *case, results[name])


if __name__ == "__main__":
    main()
