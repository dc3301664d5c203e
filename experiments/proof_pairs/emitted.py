"""Pairs of a source and what polyloop makes of it."""

import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from random import Random

import polyloop
from polyloop.errors import PolyloopError
from proof_pairs.pair import Pair

EXPERIMENTS = Path(__file__).parents[1]
MACHINE = EXPERIMENTS / "machines" / "zen4.toml"
NATURAL = sorted(EXPERIMENTS.glob("natural/*/*.c"))
KERNELS = sorted(EXPERIMENTS.glob("kernels/*.c"))
REORDERINGS = {
    "interchange": ["interchange({0},{1})"],
    "tile": ["tile({0},{1},{size})", "tile({0},{size})", "tile({0},{1},64,64,8,8)"],
    "skew": ["skew({0},{1},1)", "skew({1},{0},{amount}),interchange({0},{1})"],
    "reverse": ["reverse({0})"],
    "shift": ["shift({0},{amount},S{statement})"],
    "distribute": ["distribute({0})"],
    "fuse": ["fuse({0})", "fuse({0},{1})", "shift({0},1,S{statement}),fuse({0})"],
    "reschedule": ["reschedule"],
}


def natural(seed: int) -> Iterator[Pair]:
    """Plain `opt` on each natural function that it changes. Nothing is drawn at random."""
    for path in NATURAL:
        result = polyloop.read(path).optimize(machine=MACHINE)
        if result.changed:
            texts, made = (path.read_text(), result.code.decode()), f"opt: {result.recipe}"
            yield Pair(path.stem, *texts, path.stem, "same", made, path.parent.name)
        else:
            print(f"{path.stem} is left unchanged", file=sys.stderr)


def reorder(seed: int) -> Iterator[Pair]:
    """One to three legal steps that only reorder. Each kind takes its turn as the first."""
    random, seen = Random(seed), set()
    while True:
        kind = list(REORDERINGS)[len(seen) % len(REORDERINGS)]
        path, restrict = random.choice(NATURAL + KERNELS), random.random() < 0.75
        source = path.read_text() if restrict else path.read_text().replace("restrict ", "")
        program = polyloop.read(path, source=source)
        nests = [n for n in (program.joined() if kind == "fuse" else program).nests() if n.modelled]
        if not nests or not (nest := _step(random.choice(nests), kind, random)):
            continue
        for other in random.sample(list(REORDERINGS), random.randint(0, 2)):
            nest = _step(nest, other, random) or nest
        with suppress(PolyloopError):
            if (code := nest.code().decode()) != source and code not in seen:
                seen.add(code)
                name, made = f"{len(seen):03}-{path.stem}", nest.recipe
                made += "" if restrict else ", without restrict"
                yield Pair(name, source, code, nest.function, "same", made, kind)


def _step(nest: polyloop.Nest, kind: str, random: Random) -> polyloop.Nest | None:
    """The first of a few draws that is legal and changes the schedule."""
    for _ in range(4):
        loops = nest.order
        places = sorted(random.sample(range(len(loops)), min(2, len(loops))))
        chosen = [loops[at] for at in places] * 2
        text = random.choice(REORDERINGS[kind])
        text = text.format(
            *(chosen if "{1}" in text else random.sample(chosen, 1)),
            size=random.choice((4, 7, 16, 32, 64)),
            amount=random.choice((1, 1, 2)),
            statement=random.randrange(len(nest.statements)),
        )
        with suppress(PolyloopError):
            if (result := nest.apply(text)).recipe != nest.recipe:
                return result
    return None
