"""Which change to LLVM 22's chain leaves no cycle, and how many of its decisions does each alter?

A decision is one pair of loops that LLVM 22 holds legal to swap, in any run from the source order
until one repeats; the changed chain is asked about that same pair. An order is altered if it
differs after the first run.
"""

from dataclasses import replace
from typing import Any

from generated import batches, nests, parser

import polyloop
from polyloop.api import inputs
from polyloop.convergence.runs import follow
from polyloop.cost.loading import load_model
from polyloop.cost.models import Model
from polyloop.cost.setting import Setting

COUNTS = ("endless", "decisions", "decisions altered", "orders altered")
UNDONE = {"two-sided": False, "fixed-owners": False, "fixed-groups": False}
CHANGES = {
    "none": ("llvm-22", {}),
    "drop instorder": ("llvm-22", {"rules": "cache,vectorize"}),
    "drop vectorize": ("llvm-22", {"rules": "cache,instorder"}),
    "vectorize before instorder": ("llvm-22", {"rules": "cache,vectorize,instorder"}),
    "two-sided": ("llvm-22-stable", UNDONE | {"two-sided": True}),
    "two-sided, fixed owners": ("llvm-22-stable", {"fixed-groups": False}),
    "llvm-22-stable": ("llvm-22-stable", {}),
}


def swaps(model: Model, pair: polyloop.Pair) -> bool:
    answers = (model.ask(rule, pair)[0] for rule in model.rules)
    return next((answer for answer in answers if answer is not None), False)


def compare(nest: polyloop.Nest, settings: dict[str, Setting], rows: dict[str, Any]) -> None:
    original, asked = settings["none"], []

    def recorded(pair: polyloop.Pair) -> bool:
        asked.append((pair, swaps(original.model, pair)))
        return asked[-1][1]

    watcher = load_model(polyloop.chain(recorded, legality=original.model.legality, version=22))
    before = follow(nest._model, replace(original, model=watcher))
    for change, setting in settings.items():
        row = rows[change]
        altered = sum(swaps(setting.model, pair) != answer for pair, answer in asked)
        after = follow(nest._model, setting) if altered else before
        row["decisions"] += len(asked)
        row["decisions altered"] += altered
        row["orders altered"] += after.runs[1] != before.runs[1]
        row["endless"] += not after.converges


def main() -> None:
    arguments = parser(__doc__, nests=2000, seed=200).parse_args()
    settings = {
        f"line size {size}": {
            change: inputs.setting(model, {"line-size": size, **edits}, None, None)
            for change, (model, edits) in CHANGES.items()
        }
        for size in (0, 64)
    }
    results = {case: {change: dict.fromkeys(COUNTS, 0) for change in CHANGES} for case in settings}
    for numbers in batches(arguments, "repairs", results):
        for nest in nests(arguments.seed, numbers, varied=True):
            for case in settings:
                compare(nest, settings[case], results[case])


if __name__ == "__main__":
    main()
