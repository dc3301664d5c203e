"""How often does the `gcc` model leave the loops in the order that gcc's dump reports?"""

import json
import re
import subprocess
import tempfile
from dataclasses import replace
from pathlib import Path

from generated import parser, store

import polyloop
from polyloop.sketch.c import to_c
from polyloop.sketch.nests import Sketch
from polyloop.sketch.regular import generate


def gcc_orders(
    source: str, command: list[str], loops: dict[str, list[str]]
) -> dict[str, list[str]]:
    """Each function's loops after the pass. One that gcc has removed earlier keeps its place."""
    with tempfile.TemporaryDirectory() as folder:
        flags = ["-fdump-tree-linterchange-details=dump", "-S", "-x", "c", "-"]
        subprocess.run([*command, *flags], input=source.encode(), cwd=folder, check=True)
        parts = re.split(r"(?m)^;; Function (\w+)", Path(folder, "dump").read_text())
    found = {function: list(names) for function, names in loops.items()}
    for function, text in zip(parts[1::2], parts[2::2], strict=True):
        order = found[function]
        left = [at for at, name in enumerate(order) if re.search(rf"# {name}_\d+ = PHI", text)]
        verdicts = re.findall(r"Loop_pair<.*> is (not )?interchanged", text)
        for outer, inner, kept in zip(left[-2::-1], left[::-1], verdicts, strict=False):
            if not kept:
                order[outer], order[inner] = order[inner], order[outer]
    return found


def sketch(seed: int, number: int) -> Sketch:
    """Every third is of the varied family. Every fourth has integers, whose sums gcc reorders."""
    found = generate(seed, number, varied=number % 3 == 2)
    return replace(found, element="int") if number % 4 == 3 else found


def compared(seed: int, count: int, command: list[str]) -> dict[str, object]:
    source = "".join(to_c(sketch(seed, number), str(number)) for number in range(count))
    nests = polyloop.read("generated.c", source=source).nests()
    real = gcc_orders(source, command, {nest.function: nest.order for nest in nests})
    swapped = {nest.function for nest in nests if real[nest.function] != nest.order}
    ours = {nest.function: nest.optimize("interchange", model="gcc").order for nest in nests}
    differ = [function for function in real if real[function] != ours[function]]
    return {
        "nests": len(nests),
        "gcc swaps": len(swapped),
        "agree": len(nests) - len(differ),
        "agree where gcc swaps": len(swapped.difference(differ)),
        "differ": " ".join(differ),
    }


def main() -> None:
    options = parser(__doc__, nests=300, seed=301)
    options.add_argument("--gcc", default="gcc-12")
    options.add_argument("--flags", action="append", help="for gcc; may be given several times")
    arguments = options.parse_args()
    results: dict[str, object] = {"seed": arguments.seed}
    for flags in arguments.flags or ("-O2 -floop-interchange", "-O3"):
        results[flags] = compared(arguments.seed, arguments.nests, [arguments.gcc, *flags.split()])
    store(arguments.out / "agreement-gcc.json", results)
    print(json.dumps(results, indent=1))


if __name__ == "__main__":
    main()
