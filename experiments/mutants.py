"""How many faults `verify` finds, among small ones that are drawn at random in `opt`'s output.

Run from the repository's root: python experiments/mutants.py > experiments/results/mutants.md

A draw picks a kernel or a trap, a pipeline, a kind of fault and a place for it in the generated
code. A mutant is left out of the count only if it does not build, if `equivalence.py` proves it
harmless, or if it survives `verify` and `mutants.toml` argues that it is.
"""

import argparse
import hashlib
import random
import re
import sys
import tomllib
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from equivalence import proof, proof_by_compiler

import polyloop
from polyloop.errors import PolyloopError
from polyloop.tree.program import BEGIN_MARK, END_MARK

HERE = Path(__file__).parent
SOURCES = sorted([*HERE.glob("kernels/*.c"), *HERE.parent.glob("tests/traps/*.c")])
MACHINE = HERE / "machines" / "zen4.toml"
PIPELINES = (
    "optimize",
    "optimize",
    "interchange",
    "interchange,unroll",
    "interchange,scalarize,widen",
    "tile({0},{1},16)",
    "tile({0},{1},64),widen",
    "unroll-and-jam({0},4),scalarize",
    "unroll({1},4,prologue)",
    "skew({1},{0},1),interchange({0},{1})",
    "reverse({0})",
)
IN_ORDER = re.compile(r"(interchange,)?unroll(\(.*\))?")
# A pin is true in this build, so taking it for true is no fault that a run could show.
PIN = re.compile(r"\s*(POLYLOOP_(IS|TYPE|NUMBER)|__builtin_(offsetof|types)|sizeof \S+ ==)")
NARROWER = {
    "double": ["float"],
    "unsigned long": ["unsigned", "unsigned short", "unsigned char"],
    "long": ["int", "short", "signed char"],
    "unsigned": ["unsigned short", "unsigned char"],
    "int": ["short", "signed char"],
}
Edit = tuple[int, int, str]


@dataclass(frozen=True)
class Mutant:
    path: Path
    restrict: bool
    passes: str
    function: str
    kind: str
    right: str
    edit: Edit
    reorders: bool

    @property
    def code(self) -> str:
        start, end, text = self.edit
        return self.right[:start] + text + self.right[end:]

    @property
    def change(self) -> str:
        start, end, text = self.edit
        first, last = self.right.rfind("\n", 0, start) + 1, self.right.find("\n", end)
        sides = self.right[first:last], self.right[first:start] + text + self.right[end:last]
        return " to ".join(f"`{' '.join(side.split())}`" for side in sides)

    @property
    def key(self) -> str:
        return hashlib.sha256(self.code.encode()).hexdigest()[:8]

    def __str__(self) -> str:
        name = self.path.stem + " without `restrict`" * (not self.restrict)
        return f"{name}, `{self.passes}`: {self.change}"


def bounds(code: str) -> Iterator[Edit]:
    """The start or the end of a loop, off by one."""
    loops = r"for \([^;=]*= ([^;]+); [^;]*?[<>]=? ([^;]+);|\w_end\w* = ([^;]+);"
    for found in re.finditer(loops, code):
        for group in (g for g in (1, 2, 3) if found[g] and "&&" not in found[g]):
            yield from ((*found.span(group), f"({found[group]}) {sign} 1") for sign in "+-")


def clauses(code: str) -> Iterator[Edit]:
    """One clause of the guard that chooses between the new loops and the old, taken for true."""
    guards = re.finditer(r"(?<!int )\bsafe = (?!polyloop_)([^;]*);", code)
    guards = [*guards, *re.finditer(r"(?s)\bif \((POLYLOOP_IS.*?)\)(?: \{|\n)", code)]
    for found in guards:
        start, depth = found.start(1), 0
        for token in re.finditer(r"[()]|&&|$", found[1]):
            depth += (token[0] == "(") - (token[0] == ")")
            if depth == 0 and token[0] in ("&&", ""):
                if not PIN.match(code, start):
                    yield start, found.start(1) + token.start(), " 1 "
                start = found.start(1) + token.end()


def types(code: str) -> Iterator[Edit]:
    """A variable, declared with any narrower type. Each variable is as likely as any other."""
    for found in re.finditer(rf"(?<!unsigned )\b({'|'.join(NARROWER)}) \w+ =", code):
        narrower = NARROWER[found[1]]
        yield from ((*found.span(1), narrow) for narrow in narrower * (6 // len(narrower)))


def exchanges(code: str) -> Iterator[Edit]:
    """Two neighbouring assignments, of which one writes a variable that the other names."""
    statement = r"(?:[a-z]+ )*(\w+)[^=\n;(){}]* [-+*/^|&]?= [^;\n]*;"
    for found in re.finditer(rf"(?m)^(?=( +)({statement})\n\1({statement}))", code):
        _, first, written, second, other = found.groups()
        if re.search(rf"\b{written}\b", second) or re.search(rf"\b{other}\b", first):
            yield found.start(2), found.end(4), f"{second}\n{found[1]}{first}"


KINDS = {
    "a bound off by one": bounds,
    "a guard clause dropped": clauses,
    "a narrowed type": types,
    "two statements exchanged": exchanges,
}


@cache
def original(path: Path, restrict: bool) -> polyloop.Program:
    source = path.read_text()
    return polyloop.read(path, source=source if restrict else source.replace("restrict ", ""))


@cache
def emitted(path: Path, restrict: bool, pipeline: str) -> tuple[str, str, str, bool] | None:
    """The function, the passes, their output, and whether it may reorder any two accesses."""
    program = original(path, restrict)
    function = "kernel" if "kernel" in program.functions else program.functions[-1]
    try:
        passes = pipeline.format(*program.nest(function).order)
        result = program.optimize(passes, function=function, machine=MACHINE)
    except (PolyloopError, IndexError):
        return None
    names = {remark.name for nest in result.nests for remark in nest.remarks}
    reorders = bool(names & {"Interchanged", "Optimized"}) or not IN_ORDER.fullmatch(passes)
    return (function, passes, result.code.decode(), reorders) if result.changed else None


def generated(code: str) -> Iterator[tuple[int, str]]:
    """Each kernel, and each guard up to the copy of the source that it keeps, with its offset."""
    for found in re.finditer(rf"(?s){re.escape(BEGIN_MARK)}(.*?){re.escape(END_MARK)}", code):
        if code[: found.start()].endswith("{ "):
            end = max(found[1].rfind("} else {"), found[1].rfind("if (!safe"))
            yield found.start(1), found[1][:end]
        elif "#define" not in found[1]:
            yield found.start(1), found[1]


def draw(seed: int, sources: list[Path] = SOURCES, pipelines=PIPELINES) -> Iterator[Mutant]:
    """Distinct mutants without end. Each kind is as likely as any other."""
    chance, seen = random.Random(seed), set()
    while True:
        kind, edits = chance.choice(list(KINDS)), []
        for _ in range(1000):
            path = chance.choice(sources)
            restrict = chance.random() < 0.5 or "restrict" not in path.read_text()
            if output := emitted(path, restrict, chance.choice(pipelines)):
                function, passes, code, reorders = output
                edits = [
                    (at + start, at + end, text)
                    for at, region in generated(code)
                    for start, end, text in KINDS[kind](region)
                ]
            if edits:
                break
        else:
            raise ValueError(f"the output has no place for {kind}")
        mutant = Mutant(
            path, restrict, passes, function, kind, code, chance.choice(edits), reorders
        )
        if mutant.key not in seen:
            seen.add(mutant.key)
            yield mutant


def proved(mutant: Mutant) -> str:
    if not mutant.reorders and re.search(r"_at\b|_bytes\b", mutant.change):
        return "The passes only unroll, which keeps every access in order whatever overlaps."
    return proof(mutant.right, mutant.edit)


def verified(mutant: Mutant) -> str:
    wrong = polyloop.read(mutant.path, source=mutant.code)
    return original(mutant.path, mutant.restrict).verify(wrong, mutant.function).outcome


def judge(mutant: Mutant) -> tuple[str, str] | None:
    """The verdict, and any proof that the mutant is harmless. None if it does not build."""
    try:
        if reason := proved(mutant):
            return "equivalent", reason
        outcome = verified(mutant)
    except PolyloopError:
        return None
    return outcome, "" if outcome == "different" else proof_by_compiler(mutant.right, mutant.code)


def report(seed: int, results: list[tuple[Mutant, str, str]]) -> None:
    arguments = tomllib.loads((HERE / "mutants.toml").read_text())["equivalent"]
    argued = {key: entry["argument"] for entry in arguments for key in entry["mutants"]}
    counts: Counter[tuple[str, str]] = Counter()
    for mutant, outcome, reason in results:
        fate = "proved" if reason else "argued" if mutant.key in argued else "missed"
        for kind in (mutant.kind, "all"):
            counts.update([(kind, "drawn"), (kind, "found" if outcome == "different" else fate)])
    files = len({mutant.path for mutant, *_ in results})
    print(f"Seed {seed}: {len(results)} mutants of the output for {files} files.\n")
    print("| fault | drawn | found | proved equivalent | argued equivalent | missed | raw | rate |")
    print("|---|---|---|---|---|---|---|---|")
    for kind in (*KINDS, "all"):
        row = [counts[kind, column] for column in ("drawn", "found", "proved", "argued", "missed")]
        rates = (f"{row[1] / max(total, 1):.1%}" for total in (row[0], row[1] + row[4]))
        print(f"| {kind} | {' | '.join(map(str, [*row, *rates]))} |")
    print("\n## The survivors\n")
    for mutant, outcome, reason in results:
        if outcome != "different":
            why = reason or argued.get(mutant.key) or f"**Missed** (`{outcome}`)."
            print(f"- {mutant.key}, {mutant}. {why}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--mutants", type=int, default=240)
    parser.add_argument("--seed", type=int, default=16180)
    options = parser.parse_args()
    results = []
    for mutant in draw(options.seed):
        if judged := judge(mutant):
            results.append((mutant, *judged))
            print(len(results), mutant.key, *judged, mutant, sep=" | ", file=sys.stderr)
        if len(results) == options.mutants:
            break
    report(options.seed, results)


if __name__ == "__main__":
    main()
