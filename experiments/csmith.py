"""Csmith's programs keep their checksum after plain `opt`, and after `--passes widen`.

From the repository's root: python experiments/csmith.py > experiments/results/csmith.md
It needs Csmith and its headers (Debian: csmith, libcsmith-dev). A program that does not end
within a second has no checksum, and the next seed takes its place.
"""

import argparse
import subprocess
import sys
import tempfile
from collections import Counter
from itertools import count
from pathlib import Path

import polyloop

PIPELINES = {"plain `opt`": None, "`--passes widen`": "widen"}
# With Csmith's defaults nearly every loop has a `volatile`, a union or a bit-field.
STYLES = {
    "default": [],
    "plainer": [
        *("--no-volatiles", "--no-bitfields", "--no-unions", "--no-packed-struct", "--no-structs"),
        *("--no-pointers", "--max-expr-complexity", "3"),
    ],
}


def checksum(code: bytes, flags: list[str], folder: Path, seconds: float) -> str | None:
    (folder / "run.c").write_bytes(code)
    subprocess.run(["cc", "-w", *flags, "run.c", "-o", "run"], cwd=folder, check=True)
    try:
        ran = subprocess.run(["./run"], cwd=folder, capture_output=True, text=True, timeout=seconds)
    except subprocess.TimeoutExpired:
        return None
    return None if ran.returncode else ran.stdout


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--programs", type=int, default=300)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--include", default="/usr/include/csmith")
    given = parser.parse_args()
    counts, seeds, wrong = {style: Counter() for style in STYLES}, count(given.seed), []
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        while (done := sum(own["programs"] for own in counts.values())) < given.programs:
            seed, style = next(seeds), list(STYLES)[done % len(STYLES)]
            command = ["csmith", "--seed", str(seed), "--max-funcs", "4", *STYLES[style]]
            source = subprocess.run(command, cwd=folder, capture_output=True, check=True).stdout
            flags = ["-I", given.include]
            if not (expected := checksum(source, flags, folder, 1)):
                continue
            program = polyloop.read(folder / "random.c", flags, source=source)
            own, nests = counts[style], program.nests()
            own.update(programs=1, nests=len(nests), modelled=sum(n.modelled for n in nests))
            for title, passes in PIPELINES.items():
                result = program.optimize(passes)
                own[f"changed by {title}"] += sum(nest.changed for nest in result.nests)
                if result.changed and checksum(result.code, flags, folder, 10) != expected:
                    wrong.append(f"{' '.join(command)}: {title}")
                    print("differs:", wrong[-1], file=sys.stderr)
            print(done + 1, "programs", file=sys.stderr)
    print(f"Seeds {given.seed} to {seed}. Checksums that differ: {'; '.join(wrong) or 'none'}.\n")
    columns = list(counts["default"])
    print("| Csmith's options |", " | ".join(columns), "|\n|---|" + "--:|" * len(columns))
    for style, own in counts.items():
        print(f"| {style} |", " | ".join(f"{own[column]:,}" for column in columns), "|")
    return bool(wrong)


if __name__ == "__main__":
    sys.exit(main())
