"""Does each built-in model settle, from every legal order of every nest of a small family?

The nests are `A[c] = A[c + d] + B[s]`, 2 or 3 deep, with 64 iterations in each loop so that costs
tie. `c` is all the counters in order, `d` any vector of -1, 0 and 1, and `s` any sequence of
distinct counters; or such a sequence with the first counter that it lacks added to its last.
For `llvm-22-stable`, every run that swaps must also lower the three counts of the proof.
"""

from collections.abc import Iterator
from dataclasses import replace
from itertools import permutations, product
from typing import Any

from generated import MACHINE, batches, parser
from polyloop_models.llvm_stable import disorder

import polyloop
from polyloop.api import inputs
from polyloop.convergence.runs import Landscape, explore
from polyloop.cost.loading import load_model
from polyloop.cost.setting import Setting
from polyloop.sketch.c import to_c
from polyloop.sketch.nests import Cell, Index, Sketch
from polyloop.sketch.regular import Span, Update, nested
from polyloop.tree.polynomial import atom

CASES = [
    *product(("locality", "learned", "smallest-stride", "mckinley-carr-tseng", "wolf-lam"), [{}]),
    *product(("source-order", "exact-vectorize", "gcc", "llvm-main"), [{}]),
    ("llvm-main", {"two-sided": True}),
    ("llvm-main", {"rules": "vectorize,instorder"}),
    *product(("llvm-15", "llvm-16", "llvm-22", "llvm-22-stable"), [{}, {"line-size": 64}]),
]


def sketches() -> Iterator[Sketch]:
    for names in ("ij", "ijk"):
        rows = [own for count in range(len(names)) for own in permutations(names, count + 1)]
        reads = [[(name,) for name in own] for own in rows]
        for own in (own for own in rows if len(own) < len(names)):
            reads.append([*((name,) for name in own[:-1]), (own[-1], min(set(names) - set(own)))])
        for offsets, read in product(product((-1, 0, 1), repeat=len(names)), reads):
            cells = (
                Cell("A", tuple(map(atom, names))),
                Cell("A", tuple(atom(name) + k for name, k in zip(names, offsets, strict=True))),
                Cell("B", tuple(sum(map(atom, own), Index()) for own in read)),
            )
            yield nested([Span(name, 64) for name in names], [Update(cells)])


def rises(nest: polyloop.Nest, setting: Setting, landscape: Landscape) -> int:
    """The runs that swap and do not lower `disorder`, which is taken afresh in each order."""
    counts = {}

    def record(pair: polyloop.Pair) -> bool:
        counts[",".join(pair.loops)] = disorder(pair, setting.model.options["line_size"])
        return False

    watcher = load_model(polyloop.chain(record, legality=lambda pair: None))
    explore(nest._model, replace(setting, model=watcher))
    runs = landscape.graph.edges(data="rules")
    return sum(counts[after] >= counts[before] for before, after, rules in runs if rules)


def main() -> None:
    family = list(sketches())
    arguments = parser(__doc__, nests=len(family), seed=0).parse_args()
    settings = {
        " ".join([model, *(f"{key}={value}" for key, value in options.items())]): inputs.setting(
            model, options, MACHINE, None
        )
        for model, options in CASES
    }
    counts = "starts", "starts that move", "endless nests", "most runs"
    results: dict[str, Any] = {name: dict.fromkeys(counts, 0) for name in settings}
    for numbers in batches(arguments, "family", results):
        source = "".join(to_c(family[number], str(number)) for number in numbers)
        for nest, name in product(polyloop.read("family.c", source=source).nests(), settings):
            row, landscape = results[name], explore(nest._model, settings[name])
            row["starts"] += len(landscape.starts)
            row["starts that move"] += sum(
                start not in landscape.graph[start] for start in landscape.starts
            )
            row["endless nests"] += bool(landscape.cycles)
            row["most runs"] = max(row["most runs"], landscape.runs_to_settle or 0)
            if name.startswith("llvm-22-stable"):
                row["rises"] = row.get("rises", 0) + rises(nest, settings[name], landscape)


if __name__ == "__main__":
    main()
