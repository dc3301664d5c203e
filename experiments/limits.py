"""What `polyloop opt` does with oversized input, and how its cost grows with the number of nests.

Run from the repository's root: python experiments/limits.py > experiments/results/limits.md
"""

import json
import resource
import statistics
import tempfile
from pathlib import Path

from whole_process import cost_of

MEMORY_BYTES = 4_000_000 * 1024
HEAD = "double A[100][100], B[100][100];\n"
NEST = "for (int i = 0; i < n; i++) for (int j = 0; j < n; j++) A[j][i] += {} * B[j][i];\n"


def function(body: str, name: str = "f") -> str:
    return f"void {name}(int n) {{\n{body}}}\n"


def deep(depth: int) -> str:
    loops = "".join(f"for (int i{k} = 0; i{k} < n; i{k}++)\n" for k in range(depth))
    return function(f"{loops}A[i{depth - 1}][i{depth - 2}] += B[i0][i1];\n")


def in_one_nest(body: str) -> str:
    return function(f"for (int i = 0; i < n; i++) for (int j = 0; j < n; j++) {{\n{body}}}\n")


OVERSIZED = {
    "a nest 60 deep": deep(60),
    "a body of 3,000 statements": in_one_nest(
        "".join(f"A[j][i] += {k} * B[j][i];\n" for k in range(3000))
    ),
    "an expression of 3,000 terms": in_one_nest(f"A[j][i] = {' + '.join(['B[j][i]'] * 3000)};\n"),
}
MANY = {
    "a function each": lambda count: "".join(
        function(NEST.format(k), f"f{k}") for k in range(count)
    ),
    "all in one function": lambda count: function("".join(map(NEST.format, range(count)))),
}


def opt(source: str, *options: str) -> tuple[float, float, list[dict]]:
    """Processor seconds, peak resident megabytes, and the nests' records."""
    with tempfile.TemporaryDirectory() as folder:
        (file := Path(folder, "in.c")).write_text(HEAD + source)
        cost = cost_of("opt", file, "-o", file.with_name("out.c"), "--json", *options)
    return cost.processor_seconds, cost.peak_megabytes, json.loads(cost.printed)["nests"]


def oversized() -> None:
    print("| `opt` on | processor time (s) | peak memory (MB) | the answer |")
    print("|---|---:|---:|---|")
    for name, source in OVERSIZED.items():
        seconds, peak, nests = opt(source)
        print(f"| {name} | {seconds:.1f} | {peak:.0f} | {nests[0]['reason']} |", flush=True)


def many() -> None:
    print("| `opt --passes interchange` | 100 nests (s) | 1,000 nests (s) | ratio | changed |")
    print("|---|---:|---:|---:|---:|")
    for name, source in MANY.items():
        # The short run is the noisier, so it is repeated before and after the long one.
        runs = [opt(source(n), "--passes", "interchange") for n in (100, 100, 1000, 100, 100)]
        all_, _, nests = runs.pop(2)
        few = statistics.mean(seconds for seconds, _, _ in runs)
        changed = sum(nest["changed"] for nest in nests)
        print(f"| {name} | {few:.1f} | {all_:.1f} | {all_ / few:.1f} | {changed} |", flush=True)


if __name__ == "__main__":
    resource.setrlimit(resource.RLIMIT_AS, (MEMORY_BYTES, MEMORY_BYTES))
    oversized()
    print()
    many()
