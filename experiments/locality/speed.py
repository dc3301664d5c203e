"""How long ranking takes, and how fast the cache simulator runs.

python experiments/locality/speed.py > experiments/results/locality/speed.csv
"""

import csv
import multiprocessing
import statistics
import sys
import time
import tomllib
from collections.abc import Iterator
from pathlib import Path

import polyloop
from polyloop.locality.machine import load
from polyloop.measure.simulate import simulate

FOLDER = Path(__file__).parent
KERNELS = FOLDER.parent / "kernels"
MACHINE = load(FOLDER.parent / "machines" / "zen4.toml")
RUNS = 3


def ranking_ms(path: Path, sizes: dict[str, int]) -> float:
    """Dependences, legality and costs of all orders. Reading the file and imports are left out."""
    nest = polyloop.read(path).nests()[0]
    polyloop.installed_models()
    start = time.perf_counter()
    nest.rank(sizes=sizes, machine=MACHINE)
    return 1000 * (time.perf_counter() - start)


def cases() -> Iterator[tuple[Path, int, str, dict[str, int]]]:
    for name, entry in tomllib.loads((KERNELS / "kernels.toml").read_text()).items():
        path = KERNELS / f"{name}.c"
        if len(polyloop.read(path).nests()[0].order) == 3 and entry["split"] == "test":
            large = entry["sizes"]["large"]
            yield path, 3, "large", large
            yield path, 3, "x1000", {name: 1000 * size for name, size in large.items()}
    for label, size in (("large", 30), ("x1000", 30_000)):
        yield FOLDER / "contraction.c", 6, label, dict.fromkeys("abcdef", size)


def main() -> None:
    table = csv.writer(sys.stdout, lineterminator="\n")
    table.writerow(["kernel", "depth", "size", "ranking_ms", "million_simulated_accesses_per_s"])
    # Each ranking gets a process of its own, in which nothing is cached yet.
    with multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1) as pool:
        for path, depth, label, sizes in cases():
            ms = statistics.median(pool.apply(ranking_ms, (path, sizes)) for _ in range(RUNS))
            rate = ""
            if (depth, label) == (3, "large"):
                run = simulate(polyloop.read(path).nests()[0]._model, MACHINE, sizes)
                rate = f"{run.accesses / run.seconds / 1e6:.0f}"
            table.writerow([path.stem, depth, label, f"{ms:.0f}", rate])


if __name__ == "__main__":
    main()
