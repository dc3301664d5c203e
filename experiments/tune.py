"""What `tune` gains over plain `opt` on the test kernels, at their large sizes.

From the repository's root: python experiments/tune.py > experiments/results/tune.md
The two outputs are timed afresh afterwards, so the search cannot flatter its own result.
"""

import argparse
import time
import tomllib
from pathlib import Path
from statistics import geometric_mean

import polyloop
from polyloop.measure.timing import speedup

KERNELS = Path(__file__).parent / "kernels"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=60)
    parser.add_argument("kernels", nargs="*")
    given = parser.parse_args()
    catalogue = tomllib.loads((KERNELS / "kernels.toml").read_text())
    names = given.kernels or [name for name, own in catalogue.items() if own["split"] == "test"]
    print(f"`tune --seconds {given.seconds:g}`, with `cc -O3 -march=native`.\n")
    print("| kernel | seconds | versions | over the source | over plain `opt` | noise | recipe |")
    print("|---|--:|--:|--:|--:|--:|---|")
    gains = []
    for name in names:
        program, sizes = polyloop.read(KERNELS / f"{name}.c"), catalogue[name]["sizes"]["large"]
        start = time.monotonic()
        tuned = program.tune(seconds=given.seconds, sizes=sizes)
        taken = time.monotonic() - start
        versions = (result.program()._tree for result in (program.optimize(sizes=sizes), tuned))
        again = speedup(*versions, tuned.function, sizes=sizes, samples=11)
        gains.append(again.ratio)
        figures = f"{tuned.speedup:.2f} | {again.ratio:.2f} | {again.noise:.2f}"
        print(
            f"| {name} | {taken:.0f} | {tuned.timed} | {figures} | `{tuned.recipe}` |", flush=True
        )
    mean, least = geometric_mean(gains), min(gains)
    print(f"\nOver plain `opt`: {mean:.2f} (geometric mean), at least {least:.2f}.")


if __name__ == "__main__":
    main()
