"""Plain `opt` on functions as people write them, against the best of gcc, clang and Polly.

From the repository's root: python experiments/natural.py > experiments/results/natural.md
Names of kernels, families or splits choose some: `training stencil,table` takes two families of
one split. All versions of a kernel run in turn in one process, on the same data, and each counts
with its best time. They must give the same bits.

`--fast-math` builds every version with `-ffast-math`, and lets `opt` reassociate.
The results need then only be close. `--peer COMMAND` adds a compiler, such as gcc 16, to the peers.
`--against FOLDER` also times the files that another version of `opt` wrote there, each under its
source's name.
"""

import argparse
import ctypes
import re
import subprocess
import sys
import tempfile
import time
import tomllib
from dataclasses import dataclass
from pathlib import Path
from random import Random
from statistics import geometric_mean, median

import numpy as np
import sympy

import polyloop

FOLDER = Path(__file__).parent / "natural"
# Where a short loop happens to lie would otherwise change its time by a third.
FLAGS = ["-O3", "-march=native", "-ffp-contract=off", "-falign-loops=64", "-fPIC", "-shared"]
POLLY = ["-mllvm", "-polly", "-mllvm", "-polly-vectorizer=stripmine"]
COMPILERS = {"gcc": ["gcc"], "clang": ["clang-22"], "polly": ["clang-22", *POLLY]}
TYPES = {"float": np.float32, "double": np.float64, "int": np.int32}
SMALL = (4, 6, 8, 12, 16, 24, 32, 64, 128)
# At small sizes these seconds are added to both times, since a call may take only 4 ns.
GUARD = 5e-9
LEAST = 0.9
PEERS = ("gcc", "clang")
FAST = ["-ffast-math", "-ffp-contract=fast"]
# Under those flags, this share of the cells must agree to this share of the largest one. A rounding
# that turns a comparison changes a few cells by much more.
AGREEING, CLOSE = 0.99, 1e-3
# Every kernel takes its sizes and then its arrays. Denormal numbers would slow some versions only.
DRIVER = """#include <xmmintrin.h>
void repeat(long times, long *a, void (*kernel)()) {
  _mm_setcsr(_mm_getcsr() | 0x8040);
  while (times--) kernel(a[0], a[1], a[2], a[3], a[4], a[5], a[6], a[7], a[8], a[9]);
}
"""


@dataclass(frozen=True)
class Kernel:
    path: Path
    family: str
    sizes: dict[str, int]
    cells: str

    def data(self, sizes: dict[str, int]) -> list[np.ndarray]:
        names = {name: sympy.Integer(value) for name, value in sizes.items()}
        count, random = int(sympy.sympify(self.cells, names)), np.random.default_rng(0)
        [listed] = re.findall(rf"void {self.path.stem}\((.*?)\) {{", self.path.read_text(), re.S)
        kinds = re.findall(r"\b(?:float|double|int)\b", listed)[len(sizes) :]
        scales = [100 if kind == "int" else 1 for kind in kinds]
        return [
            (random.random(count) * s).astype(TYPES[k]) for k, s in zip(kinds, scales, strict=True)
        ]


def library(folder: Path, name: str, code: bytes, command: list[str]) -> ctypes.CDLL:
    (folder / f"{name}.c").write_bytes(code)
    words = [command[0], *FLAGS, *command[1:], f"{name}.c", "-o", f"{name}.so", "-lm"]
    subprocess.run(words, cwd=folder, check=True)
    return ctypes.CDLL(str(folder / f"{name}.so"))


def are_close(ours: np.ndarray, theirs: np.ndarray) -> bool:
    bound = CLOSE * np.abs(theirs[np.isfinite(theirs)]).max(initial=0)
    return np.isclose(ours, theirs, 0, bound, equal_nan=True).mean() >= AGREEING


def race(
    kernel: Kernel, sizes: dict[str, int], versions: dict, repeat, rounds: int, same=np.array_equal
) -> dict[str, float]:
    """The seconds that one call of each version takes."""
    start = kernel.data(sizes)
    arrays = [array.copy() for array in start]
    words = (ctypes.c_long * 10)(*sizes.values(), *(array.ctypes.data for array in arrays))

    def run(name: str, times: int) -> float:
        for array, first in zip(arrays, start, strict=True):
            array[:] = first
        before = time.perf_counter()
        repeat(ctypes.c_long(times), words, versions[name])
        return (time.perf_counter() - before) / times

    # gcc 12 fuses the steps of a complex product in spite of the flag, so each has its own truth.
    best, expected = {}, {}
    for name in versions:
        best[name] = run(name, 1)
        own = expected.setdefault("clang" in name, [array.copy() for array in arrays])
        if name.startswith("opt") and not all(map(same, arrays, own)):
            raise SystemExit(f"{kernel.path.stem}: {name} gives another result at {sizes}")
    times = int(5e-4 / run("gcc", 1 + int(1e-4 / best["gcc"]))) + 1
    # What ran just before leaves its mark on the caches and the clock, so the order changes.
    for turn in range(rounds):
        for name in Random(turn).sample(list(best), len(best)):
            best[name] = min(best[name], run(name, times))
    return best


def when_small(kernel: Kernel, versions: dict, repeat, rounds: int) -> dict:
    """The least speed-up at any small size. A size that falls short is timed three times more."""
    found = [(1.0, 1.0, "")]
    for size in SMALL if f"opt {PEERS[0]}" in versions else ():
        sizes = {key: min(size, value) for key, value in kernel.sizes.items()}
        best = dict.fromkeys(versions, np.inf)
        for _ in range(4):
            took = race(kernel, sizes, versions, repeat, 3 * rounds if size < 64 else rounds)
            best = {name: min(seconds, took[name]) for name, seconds in best.items()}
            pairs = {f"{size}, {peer}": (best[peer], best[f"opt {peer}"]) for peer in PEERS}
            own = [((a + GUARD) / (b + GUARD), a / b, at) for at, (a, b) in pairs.items()]
            if min(own)[0] >= LEAST:
                break
        found += own
    least, _, at = min(found)
    return {"least when small": least, "at": at, "with no allowance": min(f[1] for f in found)}


def measure(kernel: Kernel, folder: Path, repeat, given: argparse.Namespace) -> dict:
    name, start, parallel = kernel.path.stem, time.process_time(), given.parallel
    flags = FAST if given.fast_math else []
    result = polyloop.read(kernel.path, flags, reassociate=given.fast_math).optimize()
    row = {"kernel": name, "family": kernel.family, "opt, s": time.process_time() - start}
    peers = COMPILERS | {Path(command).name: [command] for command in given.peer}
    builds = {peer: (kernel.path.read_bytes(), command) for peer, command in peers.items()}
    if result.changed:
        builds |= {f"opt {peer}": (result.code, COMPILERS[peer]) for peer in PEERS}
    if given.against:
        other = (given.against / kernel.path.name).read_bytes()
        builds |= {f"other {peer}": (other, COMPILERS[peer]) for peer in PEERS}
    if parallel:
        threaded = polyloop.read(kernel.path).optimize(parallel=True).code
        builds["opt threads"] = threaded, ["gcc", "-fopenmp"]
    versions = {
        label: getattr(library(folder, f"{name} {label}", code, [*command, *flags]), name)
        for label, (code, command) in builds.items()
    }
    same = are_close if given.fast_math else np.array_equal
    took = race(kernel, kernel.sizes, versions, repeat, given.rounds, same)
    ours = {peer: took.get(f"opt {peer}", took[peer]) for peer in PEERS}
    row |= {f"over {peer}": took[peer] / ours[peer] for peer in PEERS}
    best = min(took[peer] for peer in peers)
    row["over the best"] = best / min(ours.values()) if result.changed else 1.0
    row["best peer"] = min(peers, key=took.get)
    if given.against:
        row |= {f"over the other, {peer}": took[f"other {peer}"] / ours[peer] for peer in PEERS}
    plain = {label: v for label, v in versions.items() if label.removeprefix("opt ") in PEERS}
    if not given.fast_math:
        row |= when_small(kernel, plain, repeat, given.rounds)
    if parallel:
        row["two threads"] = took.get("opt gcc", took["gcc"]) / took["opt threads"]
    print(*(f"{v:.2f}" if isinstance(v, float) else v for v in row.values()), file=sys.stderr)
    print("  ", result.recipe, file=sys.stderr)
    passes = re.findall(r"[a-z][a-z-]+", re.sub(r"\(.*?\)", "", result.recipe))
    return row | {"passes": " ".join(dict.fromkeys(passes))}


def report(split: str, rows: list[dict]) -> None:
    print(f"## {split.capitalize()}\n")
    for row in (rows[0].keys(), ["---"] * len(rows[0]), *(row.values() for row in rows)):
        print("|", " | ".join(f"{v:.2f}" if isinstance(v, float) else v for v in row), "|")
    print()
    gains, seconds = ([row[key] for row in rows] for key in ("over the best", "opt, s"))
    print(f"Over the best: geometric mean {geometric_mean(gains):.2f}, median {median(gains):.2f}.")
    for family in dict.fromkeys(row["family"] for row in rows):
        own = [row["over the best"] for row in rows if row["family"] == family]
        print(f"Family {family}: {geometric_mean(own):.2f}.")
    for key in (key for key in rows[0] if key.startswith("over the other")):
        own = [row[key] for row in rows]
        print(
            f"{key.capitalize()}: geometric mean {geometric_mean(own):.3f}, least {min(own):.2f}."
        )
    losing = sum(min(row[f"over {peer}"] for peer in PEERS) < LEAST for row in rows)
    print(f"Under {LEAST} of the source's speed with gcc or with clang: {losing}.")
    if "at" in rows[0]:
        keys = "least when small", "with no allowance"
        below = [sum(row[key] < LEAST for row in rows) for key in keys]
        allowance = f"{GUARD * 1e9:.0f} ns added to both times"
        print(f"Under {LEAST} when small: {below[0]} with {allowance}, and {below[1]} without.")
    print(f"`opt` takes {median(seconds):.1f} s for the median, at most {max(seconds):.1f} s.\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--parallel", action="store_true", help="also time two threads, under gcc")
    parser.add_argument("--against", type=Path, metavar="FOLDER")
    parser.add_argument("--fast-math", action="store_true")
    parser.add_argument("--peer", action="append", default=[], metavar="COMMAND")
    given = parser.parse_args()
    table = tomllib.loads((FOLDER / "kernels.toml").read_text())
    print("# Functions in their natural order\n")
    with tempfile.TemporaryDirectory() as name:
        repeat = library(Path(name), "driver", DRIVER.encode(), ["gcc"]).repeat
        for split in ("training", "held-out"):
            every = (Kernel(FOLDER / split / f"{key}.c", **entry) for key, entry in table.items())
            wanted = [set(names.split(",")) for names in given.names]
            own = (kernel for kernel in every if kernel.path.exists())
            chosen = [k for k in own if all({split, k.family, k.path.stem} & w for w in wanted)]
            if chosen:
                report(split, [measure(k, Path(name), repeat, given) for k in chosen])


if __name__ == "__main__":
    main()
