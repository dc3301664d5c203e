"""Small faults, drawn at random in `opt`'s output.

A draw picks a kind of fault, an output that has a place for it, and the place. Only a mutant that
does not build is left out. Many are harmless, so nothing is expected of any.
"""

import re
import subprocess
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import count, islice
from pathlib import Path
from random import Random

import polyloop
from polyloop.errors import PolyloopError
from polyloop.tree.program import BEGIN_MARK, END_MARK
from proof_pairs.emitted import EXPERIMENTS, KERNELS, MACHINE
from proof_pairs.pair import Pair

SOURCES = KERNELS + sorted(EXPERIMENTS.parent.glob("tests/traps/*.c"))
# This many outputs are made at a time, and then this many mutants of them.
OUTPUTS, MUTANTS = 60, 250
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


def outputs(random: Random, sources: Sequence[Path], pipelines: Sequence[str]) -> Iterator[Pair]:
    while True:
        path, restrict = random.choice(sources), random.random() < 0.5
        source = path.read_text() if restrict else path.read_text().replace("restrict ", "")
        program = polyloop.read(path, source=source)
        function = "kernel" if "kernel" in program.functions else program.functions[-1]
        try:
            passes = random.choice(pipelines).format(*program.nest(function).order)
            result = program.optimize(passes, function=function, machine=MACHINE)
        except (PolyloopError, IndexError):
            continue
        if result.changed:
            made = passes + ("" if source == path.read_text() else ", without restrict")
            yield Pair(path.stem, source, result.code.decode(), function, made=made)


def generated(code: str) -> Iterator[tuple[int, str]]:
    """Each kernel, and each guard up to the copy of the source that it keeps, with its offset."""
    for found in re.finditer(rf"(?s){re.escape(BEGIN_MARK)}(.*?){re.escape(END_MARK)}", code):
        if code[: found.start()].endswith("{ "):
            end = max(found[1].rfind("} else {"), found[1].rfind("if (!safe"))
            yield found.start(1), found[1][:end]
        elif "#define" not in found[1]:
            yield found.start(1), found[1]


def places(code: str, kind: str) -> list[Edit]:
    return [
        (at + start, at + end, text)
        for at, region in generated(code)
        for start, end, text in KINDS[kind](region)
    ]


def mutated(right: Pair, kind: str, edit: Edit) -> Pair:
    code, (start, end, text) = right.second, edit
    first, last = code.rfind("\n", 0, start) + 1, code.find("\n", end)
    sides = code[first:last], code[first:start] + text + code[end:last]
    change = " to ".join(f"`{' '.join(side.split())}`" for side in sides)
    wrong = code[:start] + text + code[end:]
    return replace(right, second=wrong, made=f"{right.made}: {change}", group=kind)


def builds(code: str) -> bool:
    command = ["cc", "-fsyntax-only", "-w", "-xc", "-"]
    return not subprocess.run(command, input=code, capture_output=True, text=True).returncode


def mutants_of(rights: Sequence[Pair], random: Random) -> Iterator[Pair]:
    """Without end, and so with repeats. Each kind that has a place is as likely as any other."""
    edits = {kind: [(r, own) for r in rights if (own := places(r.second, kind))] for kind in KINDS}
    while True:
        kind = random.choice([kind for kind in KINDS if edits[kind]])
        right, own = random.choice(edits[kind])
        yield mutated(right, kind, random.choice(own))


def mutants(seed: int) -> Iterator[Pair]:
    random, seen, numbers = Random(seed), set(), count(1)
    while True:
        rights = list(islice(outputs(random, SOURCES, PIPELINES), OUTPUTS))
        for mutant in islice(mutants_of(rights, random), MUTANTS):
            if mutant.second not in seen and builds(mutant.second):
                seen.add(mutant.second)
                yield replace(mutant, name=f"{next(numbers):04}-{mutant.name}")
