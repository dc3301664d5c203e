"""Which change to LLVM 22's chain leaves no cycle, and how many of its decisions does each alter?

A cycle counts if any legal start leads to it. A decision is one pair of loops that LLVM 22 holds
legal to swap, in any run from the source order until one repeats; the changed chain is asked about
that same pair. An order is altered if it differs after the first run.
"""

from collections import Counter
from dataclasses import replace
from typing import Any

from generated import batches, nests, parser

import polyloop
from polyloop.api import inputs
from polyloop.decide.convergence import explore, follow
from polyloop.decide.models import load_model
from polyloop.decide.setting import Setting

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


def altered(nest: polyloop.Nest, original: Setting, changed: Setting) -> Counter[str]:
    counts = Counter[str]()

    def answer(setting: Setting, pair: polyloop.Pair) -> bool:
        answers = (setting.model.ask(rule, pair)[0] for rule in setting.model.rules)
        return next((found for found in answers if found is not None), False)

    def both(pair: polyloop.Pair) -> bool:
        swap = answer(original, pair)
        counts.update({"decisions": 1, "decisions altered": swap != answer(changed, pair)})
        return swap

    watcher = polyloop.chain(both, legality=original.model.legality, version=22)
    before = follow(nest._model, replace(original, model=load_model(watcher))).runs[1]
    counts["orders altered"] += before != follow(nest._model, changed).runs[1]
    counts["nests with a cycle"] += bool(explore(nest._model, changed).cycles)
    return counts


def main() -> None:
    options = parser(__doc__, nests=1500, seed=200)
    options.add_argument("line_size", type=int)
    arguments = options.parse_args()
    settings = {
        change: inputs.setting(model, {"line-size": arguments.line_size, **edits}, None, None)
        for change, (model, edits) in CHANGES.items()
    }
    results: dict[str, Any] = {change: {} for change in CHANGES}
    for numbers in batches(arguments, f"repairs-{arguments.line_size}", results):
        for nest in nests(arguments.seed, numbers, varied=True):
            for change, setting in settings.items():
                results[change] = Counter(results[change])
                results[change].update(altered(nest, settings["none"], setting))


if __name__ == "__main__":
    main()
