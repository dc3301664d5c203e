"""Pairs of LLVM IR just before and just after a pass of `opt-22`, on generated nests."""

import re
import subprocess
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count
from random import Random

from auditing.generated_swaps import COMBINE, EAGER, HEAD, PREPARE, swaps

from proof_pairs.nests import GENERATORS
from proof_pairs.pair import Pair

FRONT = "clang-22 -w -O2 -Xclang -disable-llvm-passes -fno-discard-value-names -S -emit-llvm"
# What `-O2` has also done by the time that most loop passes run.
LATER = f"{PREPARE},loop-mssa(licm),loop(indvars),{COMBINE},loop-simplify,lcssa"
# A generator is dropped for a pass that leaves this many of its nests in a row alone.
PATIENCE = 80


@dataclass(frozen=True)
class Pass:
    """It has acted if the IR changes, and the IR or a remark holds `sign`."""

    text: str
    sign: str = ""
    flags: tuple[str, ...] = ("",)
    preparations: tuple[str, ...] = (PREPARE, LATER)


PASSES = {
    "interchange": Pass("loop-interchange", "Loop interchanged", (" ".join(EAGER),)),
    "fusion": Pass("loop-fusion"),
    "distribution": Pass("loop-distribute", "distributed loop", ("-enable-loop-distribute",)),
    "unroll-and-jam": Pass(
        "loop-unroll-and-jam",
        "unroll and jammed",
        tuple(f"-allow-unroll-and-jam -unroll-runtime -unroll-and-jam-count={n}" for n in (2, 4)),
    ),
    "unroll": Pass(
        "loop-unroll",
        "with run-time trip count",
        tuple(
            f"-unroll-runtime -unroll-count={n} -unroll-runtime-epilog={epilog}"
            for n, epilog in ((4, 1), (4, 0), (2, 1), (3, 1))
        ),
    ),
    "indvars": Pass("indvars", preparations=(PREPARE,)),
    "unify-loop-exits": Pass("unify-loop-exits", "loop.exit.guard"),
    "vectorize": Pass(
        "loop-vectorize",
        "vectorized loop",
        ("-force-vector-width=4", "-force-vector-width=4 -force-vector-interleave=1", ""),
    ),
}


def _run(command: str, text: str) -> subprocess.CompletedProcess:
    return subprocess.run(command.split(), input=text, capture_output=True, text=True)


def _versions(source: str, preparation: str, found: Pass, flags: str) -> tuple[str, str] | None:
    """None if the pass does nothing, or crashes."""
    (compiled := _run(f"{FRONT} -xc - -o-", source)).check_returncode()
    (before := _run(f"opt-22 -S -passes={preparation}", compiled.stdout)).check_returncode()
    options = f"-passes={found.text} {flags} -pass-remarks=.* -disable-symbolication"
    after = _run(f"opt-22 -S {options}", before.stdout)
    is_same = len({re.sub(r" *;.*", "", done.stdout) for done in (before, after)}) == 1
    if after.returncode or is_same or found.sign not in after.stderr + after.stdout:
        return None
    return before.stdout, after.stdout


def results(name: str, seed: int) -> Iterator[Pair]:
    """The generators take turns, so each that the pass acts on has an equal share."""
    random, found, numbers = Random(f"{name}:{seed}"), PASSES[name], count(1)
    generators, seen = dict(GENERATORS), set()
    while generators:
        for group, generator in list(generators.items()):
            for _ in range(PATIENCE):
                source, flags = generator(random), random.choice(found.flags)
                versions = _versions(source, random.choice(found.preparations), found, flags)
                if versions and versions not in seen:
                    seen.add(versions)
                    made = f"opt-22 -passes={found.text} {flags}\n{source}"
                    yield Pair(
                        f"{next(numbers):03}", *versions, "f", "unchecked", made, group, ".ll"
                    )
                    break
            else:
                del generators[group]


def wrong_swaps(seed: int) -> Iterator[Pair]:
    """Those that native runs of both versions tell apart."""
    for batch in count():
        with tempfile.TemporaryDirectory() as folder:
            _, made = swaps(f"{seed}:{batch}", 150, folder)
        for name, swap in made.items():
            source = HEAD.removeprefix("extern ") + swap.source
            if swap.native != "same" and (
                versions := _versions(source, PREPARE, PASSES["interchange"], " ".join(EAGER))
            ):
                yield Pair(
                    f"{batch}-{name}", *versions, name, "different", source, swap.native, ".ll"
                )
