"""isl's generated loops are read back, and refused if they run the wrong instances."""

import pytest
from snippets import nest_of

import polyloop
from polyloop.nest.lower.audit import audit
from polyloop.nest.lower.loops import generate

STRIDED = "for (int i = 0; i < n; i += 2) for (int j = {}; j < {}; j += {}) A[j][i] += 1;"


@pytest.mark.parametrize(
    "other", [("i", "m - 1", 3), ("i", "m + 1", 3), ("i", "m", 6), (0, "m", 3)]
)
def test_the_loops_of_another_nest_are_refused(other):
    nest, wrong = (nest_of(STRIDED.format(*parts))._model for parts in [("i", "m", 3), other])
    with pytest.raises(polyloop.Unknown, match="wrong loops"):
        audit(nest, generate(wrong)[0])


def test_right_loops_pass():
    nest = nest_of(STRIDED.format("i", "m", 3))
    assert nest.interchange("i", "j").unroll("i", 2).verify()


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
