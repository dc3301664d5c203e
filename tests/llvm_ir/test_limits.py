"""IR that is too large or too deep is refused by name, and costs no other function."""

import pytest
from llvm_ir import oversized

import polyloop


def read(ir):
    return polyloop.read("big.ll", source=ir + oversized.SMALL)


@pytest.mark.parametrize(
    ("ir", "reason"),
    [
        (oversized.long_sum(10_000), "has 10010 instructions, over the limit of 10000"),
        (oversized.many_arms(1400), "edges between blocks, over the limit of 4000"),
        (oversized.wide_switch(4100), "edges between blocks, over the limit of 4000"),
        (oversized.many_loops(400), "has 401 loops, over the limit of"),
        (oversized.deep_loops(150), "has loops 151 deep, over the limit of 100"),
    ],
    ids=["instructions", "arms", "cases", "loops", "depth"],
)
def test_an_oversized_function_is_left_alone(ir, reason):
    program = read(ir)
    result = program.optimize("widen,unify-exits,rotate")
    big, small = result.nests
    assert reason in big.reason and small.modelled
    assert [remark.name for remark in big.remarks] == ["NotModelled", "NotApplied", "NotApplied"]
    assert result.code.startswith(ir.encode())
    assert [loop.function for loop in program.natural_loops()] == ["small"]


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (oversized.deep_type, "big.ll:10: brackets nest over the limit"),
        (oversized.deep_constant, "big.ll:11: brackets nest over the limit"),
        (oversized.deep_named_type, r"big.ll: the type %t\d+ nests over the limit"),
    ],
)
def test_a_type_or_constant_that_is_too_deep_is_bad_input(make, message):
    assert read(make(90)).nests("small")[0].modelled
    with pytest.raises(polyloop.InputError, match=message):
        read(make(3000))


def test_long_chains_within_the_limits_are_read():
    assert read(oversized.deep_calls(1500)).nest("f").modelled
    assert read(oversized.wide_switch(1500)).nest("f").modelled
    assert "stores may change" in read(oversized.long_address(1500)).nests("f")[0].reason
