"""isl's generated loops are read back, and refused unless they run the instances in order."""

from functools import cache

import pytest
from snippets import nest_of

import polyloop
from polyloop.lower.audit import audit
from polyloop.lower.loops import generate

NEST = "for (int i = 0; i < n; i += {}) for (int j = {}; j < {}; j += {}) A[j][i] += 1;"
TWO = "for (int i = 0; i < n; i++) for (int j = 0; j < m; j++) { A[j][i] += 1; B[i][j] += 2; }"


@pytest.mark.parametrize(
    ("own", "other", "fault"),
    [
        ((2, "i", "m", 3), (2, "i", "m - 1", 3), "missing"),
        ((2, "i", "m", 3), (2, "i", "m + 1", 3), "too many"),
        ((2, "i", "m", 3), (2, "i", "m", 6), "missing"),
        ((2, "i", "m", 3), (2, 0, "m", 3), "too many"),
        ((1, 0, "m", 1), (1, 1, "m", 1), "missing"),
        ((1, 0, "m", 1), (1, 0, "m + 1", 1), "too many"),
    ],
)
def test_loops_with_other_instances_are_refused(own, other, fault):
    nest, wrong = (nest_of(NEST.format(*parts))._model for parts in (own, other))
    with pytest.raises(polyloop.Unknown, match=f"wrong loops.*{fault}"):
        audit(nest, generate(wrong)[0])


ORDERS = [
    "widen", "interchange(i,j)", "reverse(j)", "distribute(j)", "distribute(j),distribute(i)",
    "tile(i,j,4)", "tile(i,j,3)", "unroll-and-jam(i,2)", "shift(j,1,S1)", "skew(j,i),interchange(i,j)",
    "unroll-and-jam(i,2,prologue)", "distribute(j),unroll-and-jam(i,2)", "tile(i,j,4),unroll-and-jam(i,2)",
]  # fmt: skip


@cache
def loops_after(passes):
    return generate(nest_of(TWO).optimize(passes)._model)[0]


@pytest.mark.parametrize("own", ORDERS)
def test_loops_in_any_other_order_are_refused(own):
    nest = nest_of(TWO).optimize(own)._model
    for other in set(ORDERS) - {own}:
        with pytest.raises(polyloop.Unknown, match="out of order"):
            audit(nest, loops_after(other))


@pytest.mark.parametrize("passes", ["unroll(j,3)", "tile(j,4)", "unroll(i,2,prologue)"])
def test_other_loops_in_the_same_order_pass(passes):
    source = nest_of(TWO)
    assert audit(source._model, generate(source.optimize(passes)._model)[0]) is None


def test_a_schedule_for_which_isl_drops_instances_gives_no_wrong_code():
    body = """for (int i = 0; i <= n; i++)
      for (int j = i + 2; j >= 0; j -= 2) {
        V[i] += j;
        for (int k = j; k < 4; k += 3) A[i][k] += j + 1;
      }"""
    try:
        assert nest_of(body).unroll("j", 2).distribute("j").verify()
    except polyloop.Unknown as refusal:
        assert "wrong loops" in str(refusal)
