"""How long polyloop itself takes on a matrix product, at three array sizes.

Run from the repository's root: python experiments/latency.py > experiments/results/latency.md
"""

import statistics
import tempfile
import time
from pathlib import Path

from whole_process import cost_of

import polyloop

RUNS = 5
SOURCE = """double A[{n}][{n}], B[{n}][{n}], C[{n}][{n}];
void matmul(void) {{
  for (int i = 0; i < {n}; i++)
    for (int j = 0; j < {n}; j++)
      for (int k = 0; k < {n}; k++)
        C[i][j] += A[i][k] * B[k][j];
}}
"""


def whole_process(*arguments: str) -> tuple[float, float]:
    """The median seconds, and the peak resident megabytes."""
    costs = [cost_of(*arguments) for _ in range(RUNS)]
    return statistics.median(c.seconds for c in costs), max(c.peak_megabytes for c in costs)


def further_query(file: Path) -> float:
    """The median milliseconds for a new legality question, once the dependences are known."""
    times = []
    for _ in range(RUNS):
        nest = polyloop.read(file).nest()
        nest.interchange("i", "j")
        start = time.perf_counter()
        nest.interchange("i", "k")
        times.append(1000 * (time.perf_counter() - start))
    return statistics.median(times)


def main() -> None:
    print("| size | `deps` (s) | `opt` (s) | peak memory (MB) | a further query (ms) |")
    print("|---:|---:|---:|---:|---:|")
    with tempfile.TemporaryDirectory() as folder:
        for size in (1000, 10_000, 100_000):
            file = Path(folder, "matmul.c")
            file.write_text(SOURCE.format(n=size))
            deps, opt = (whole_process(command, str(file)) for command in ("deps", "opt"))
            cells = f"{deps[0]:.2f} | {opt[0]:.2f} | {max(deps[1], opt[1]):.0f}"
            print(f"| {size} | {cells} | {further_query(file):.1f} |")


if __name__ == "__main__":
    main()
