"""Each trap is a kind of fault that loop optimisers have shipped. Its labels are model-labelled."""

from contextlib import suppress
from pathlib import Path

import pytest
from running import STRICT, output_of

import polyloop

TRAPS = sorted((Path(__file__).parents[1] / "traps").glob("*.c"))
PASSES = [
    "unify-exits", "widen", "unroll", "reschedule", "interchange({0},{1})", "unroll({1},3)",
    "unroll({0},4,prologue)", "unroll-and-jam({0},2),scalarize", "tile({0},{1},5)", "skew({1},{0})",
    "reverse({0})", "distribute({0})", "parallel({0})",
]  # fmt: skip
each_trap = pytest.mark.parametrize("trap", TRAPS, ids=lambda path: path.stem)


@each_trap
def test_prints_the_same_after_opt_and_then_stays_as_it_is(trap):
    result = polyloop.read(trap).optimize()
    assert output_of(result.code, *STRICT) == output_of(trap.read_bytes())
    assert not result.program().optimize().changed


@each_trap
def test_the_decision_matches_the_label(trap):
    text = trap.read_text()
    nest = polyloop.read(trap).optimize(function="kernel").nests[0]
    swapped = [name for name in nest.order if name in nest.loops] != nest.loops[: len(nest.order)]
    if "profitable: yes" in text:
        assert swapped
    # The signed sum is illegal to swap as written, and is redone in unsigned arithmetic.
    elif "profitable: no" in text or ("illegal" in text and "signed-sum" not in trap.name):
        assert not swapped


@each_trap
def test_prints_the_same_under_each_pass(trap):
    program = polyloop.read(trap)
    loops = program.nests("kernel")[0].loops
    codes = {trap.read_bytes()}
    for passes in PASSES:
        with suppress(polyloop.Refused):
            codes.add(program.optimize(passes.format(*loops), function="kernel").code)
    modelled = any(nest.modelled for nest in program.nests("kernel"))
    assert len(codes) > 1 or not modelled
    assert len({output_of(code, *STRICT, "-fopenmp") for code in codes}) == 1
