"""How many of the public reports does the search find unaided, and how many does Csmith?

From the repository's root: python experiments/passes/recall.py --seconds 3600
Each of the two gets `--seconds` of processor time, shared equally by the pipelines of the reports.
A larger number resumes. It needs Csmith and its headers (Debian: csmith, libcsmith-dev).

The search is credited with a report if a finding resembles it. Csmith's programs are not shrunk,
so it is credited with every report against a pipeline on which a checksum differs. It has no MLIR.
"""

import argparse
import subprocess
import tempfile
from functools import partial
from pathlib import Path

from reports import RESULTS, reports, table
from rounds import Round, rounds

import polyloop
from polyloop.auditing.any_pass import is_mlir, pipeline_of
from polyloop.auditing.entry import installed_opt
from polyloop.auditing.passes.pipeline import Failure

PLAINER = "--no-volatiles --no-bitfields --no-unions --no-packed-struct --max-funcs 4"


def searched(nests: int, subject: str, seed: int) -> Round:
    opt, passes = subject.split(maxsplit=1)
    hunt = polyloop.find_faults(passes, opt, seed=seed, nests=nests, seconds=3600)
    needs = [fault.needs for fault in hunt.findings if fault.kind == "wrong"]
    return {"tried": hunt.nests, "changed": hunt.changed, "wrong": hunt.wrong, "needs": needs}


def checksum(opt: str, ir: str) -> bytes | None:
    command = [opt.replace("opt", "lli"), "-O0", "-"]
    try:
        ran = subprocess.run(command, input=ir.encode(), capture_output=True, timeout=3)
    except subprocess.TimeoutExpired:
        return None
    return None if ran.returncode else ran.stdout


def fuzzed(include: str, subject: str, seed: int) -> Round:
    """One program, in loop form and under the same flags as the search gives the pipeline."""
    opt, passes = subject.split(maxsplit=1)
    with tempfile.TemporaryDirectory() as folder:
        command = ["csmith", "--seed", str(seed), *PLAINER.split()]
        source = subprocess.run(command, cwd=folder, capture_output=True, check=True).stdout
    clang = [f"clang-{min(installed_opt(opt).version, 22)}".replace("16", "15"), "-w", "-O2"]
    clang += [
        "-Xclang",
        "-disable-llvm-passes",
        f"-I{include}",
        "-S",
        "-emit-llvm",
        "-xc",
        "-",
        "-o-",
    ]
    ir = subprocess.run(clang, input=source, capture_output=True, check=True).stdout
    before = installed_opt(opt).in_loop_form(ir).decode()
    variants = pipeline_of(passes, opt, (), False).eager()
    pipeline = variants[seed % len(variants)]
    try:
        after = pipeline.run(before)
    except Failure:
        return {"tried": 1, "changed": 0, "wrong": 0}
    is_changed = pipeline.meanings(before) != pipeline.meanings(after)
    expected = is_changed and checksum(opt, before)
    is_wrong = bool(expected) and checksum(opt, after) != expected
    return {"tried": 1, "changed": int(is_changed), "wrong": int(is_wrong)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=3600)
    parser.add_argument("--nests", type=int, default=2400, help="in each round of the search")
    parser.add_argument("--include", default="/usr/include/csmith")
    parser.add_argument("--out", type=Path, default=RESULTS)
    given = parser.parse_args()
    public = [(own, f"{own.opt} {own.passes}") for own in reports()]
    subjects = list(dict.fromkeys(subject for _, subject in public))
    ours = rounds(
        given.out / "recall.json", subjects, given.seconds, partial(searched, given.nests)
    )
    of_llvm = [subject for subject in subjects if not is_mlir(subject.split()[0])]
    work = partial(fuzzed, given.include)
    theirs = rounds(given.out / "recall-csmith.json", of_llvm, given.seconds, work)
    rows = [
        [
            own.half,
            f"[{own.path.stem}]({own.link})",
            any(own.resembles(needs) for one in ours[subject] for needs in one["needs"]),
            any(one["wrong"] for one in theirs.get(subject, ())),
        ]
        for own, subject in public
    ]
    halves = [
        [half, len(own), *(sum(row[at] for row in own) for at in (2, 3))]
        for half in ("first", "second")
        for own in [[row for row in rows if row[0] == half]]
    ]
    keys = "seconds", "tried", "changed", "wrong"
    spent = [
        [name, *(round(sum(one[key] for own in done.values() for one in own)) for key in keys)]
        for name, done in (("search", ours), ("Csmith", theirs))
    ]
    listed = [[*row[:2], *("yes" if found else "no" for found in row[2:])] for row in rows]
    parts = [
        "# Public reports that are found unaided\n",
        table(["", "processor seconds", *keys[1:]], spent),
        table(["half", "reports", "search", "Csmith, at most"], halves),
        table(["half", "report", "search", "Csmith, at most"], listed),
    ]
    (given.out / "recall.md").write_text("\n".join(parts))


if __name__ == "__main__":
    main()
