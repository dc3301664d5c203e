"""polyloop's verdict on a generated OpenMP program, beside the oracle's."""

import re
from typing import NamedTuple

from generated.openmp import generate
from generated.race_oracle import racing

import polyloop

SIZES = (2, 5)
"""The values of `n` that are tried, besides that of each witness."""


class Outcome(NamedTuple):
    """`missed` are racing variables that no row names, and `invented` sure races that are none."""

    verdict: str
    has_race: bool
    missed: set
    invented: set
    features: set


def outcome(seed):
    program = generate(seed)
    source = program.source
    nests = polyloop.read("generated.c", ["-fopenmp"], source=source).nests("f")
    rows = [race for nest in nests if nest.modelled for race in nest.races()]
    sure = [race for race in rows if not race.doubt]
    sizes = {*SIZES, *(race.witness.parameters.get("n", 2) for race in sure)}
    has_size = any(getattr(part, "trips", 0) == "n" for part in program.parts)
    real = set().union(*(racing(program, n) for n in (sizes if has_size else [0])))
    is_open = not all(nest.modelled for nest in nests) or not all(race.array for race in rows)
    verdict = "race" if sure else "unknown" if rows or is_open else "no races"
    missed = set() if is_open else real - {race.array for race in rows}
    pragmas = " ".join(re.findall(r"#pragma omp (.*)", source))
    features = set(
        re.findall(r"(?<![\w(])(?:schedule\(\w+|[a-z_]{2,})", pragmas.replace("total", ""))
    )
    features = {feature.replace("(", " ") for feature in features}
    features |= {"pragma of another build"} if "#ifdef" in source else set()
    return Outcome(verdict, bool(real), missed, {race.array for race in sure} - real, features)
