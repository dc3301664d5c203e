"""Transformed nests compute what the originals do, under ASan and UBSan."""

from contextlib import suppress

import pytest
from generated_nests import PRELUDE, SIGNATURE, driver, functions, passes
from hypothesis import event, given, settings
from hypothesis import strategies as st
from running import examples, output_of

import polyloop


def versions_of(body, pipelines):
    """The function after each pipeline. A pass that is refused is left out."""
    head = PRELUDE + SIGNATURE.format(name="f")
    nest = polyloop.read("generated.c", source=head + body).nests("f")[0]
    event("modelled" if nest.modelled else f"not modelled: {nest.reason}")
    assert nest.modelled or "isl" not in nest.reason
    found = {}
    for pipeline in pipelines if nest.modelled else ():
        result = nest
        for step in pipeline:
            with suppress(polyloop.Refused, polyloop.InputError):
                result = result.optimize(step, sizes={"n": 300, "m": 300})
                event(f"applied {step.partition('(')[0] if step else 'the default pipeline'}")
        try:
            found[result.to_c().removeprefix(head)] = pipeline
        except polyloop.Unknown as unknown:
            event(f"not emitted: {unknown.message[:60]}")
    found.pop(body, None)
    return found


def check(body, pipelines):
    found = versions_of(body, pipelines)
    names = [f"f{at}" for at in range(len(found) + 1)]
    code = "\n".join(
        SIGNATURE.format(name=n) + b for n, b in zip(names, [body, *found], strict=True)
    )
    if found:
        verdict = output_of(PRELUDE + code + driver(names), "-w", "-fopenmp")
        assert verdict == "same\n", f"{verdict}{list(found.values())}\n{code}"


@settings(max_examples=examples(40))
@given(functions(rich=True))
def test_interchanged_nests_compute_the_same(body):
    check(body, [["interchange(i,j)"], ["interchange(j,k)"], ["permute(k,i,j)"], ["widen"]])


@pytest.mark.parametrize(
    ("exits", "rich"), [(True, True), (True, False), (False, True), (False, False)]
)
def test_random_pipelines_compute_the_same(exits, rich):
    @settings(max_examples=examples(20))
    @given(
        functions(exits, rich),
        st.lists(st.lists(passes(), min_size=1, max_size=3), min_size=2, max_size=2),
    )
    def run(body, pipelines):
        check(body, [["unify-exits"], *pipelines])

    run()


@settings(max_examples=examples(15))
@given(functions(rich=False))
def test_the_default_pipeline_computes_the_same(body):
    check(body, [[None]])
