from types import SimpleNamespace

import pytest

from polyloop.cli.remarks import in_brief, in_full
from polyloop.tree.remark import Remark

GAIN = Remark("optimize", "Optimized", "about 4 times as fast", True, details="from 8 to 2")
MOVED = Remark("interchange", "Interchanged", "x moved innermost", True)
JAMMED = Remark("jam", "Jammed", "4 rows at a time", True)
REFUSED = Remark("tile", "Dependence", "tiling would gain\n  help: skew it", details="3 cycles")
FELL_BACK = Remark("optimize", "FellBack", "the search went over its budget")


def nest(*remarks):
    changed = any(remark.applied for remark in remarks)
    return SimpleNamespace(
        file="a.c", line=3, function="f", remarks=remarks, changed=changed, recipe="jam(y,4)"
    )


@pytest.mark.parametrize(
    ("remarks", "is_searched", "text"),
    [
        (
            (REFUSED, MOVED, JAMMED, GAIN),
            True,
            "about 4 times as fast\n  x moved innermost; 4 rows at a time\n  recipe: jam(y,4)",
        ),
        (
            (FELL_BACK, REFUSED),
            True,
            "left alone\n  the search went over its budget\n  tiling would gain\n    help: skew it",
        ),
        (
            (REFUSED, MOVED),
            False,
            "rewritten\n  tiling would gain\n    help: skew it\n  x moved innermost",
        ),
        (
            (Remark("a", "A", "one", True, 5), Remark("b", "B", "two", True, 9)),
            False,
            "rewritten\n  line 5: one\n  line 9: two",
        ),
    ],
)
def test_a_nest_has_one_headline_and_a_short_account(remarks, is_searched, text):
    assert in_brief(nest(*remarks), is_searched) == f"a.c:3: in f: {text}"


def test_details_and_names_are_for_verbose():
    assert in_full(nest(REFUSED, GAIN)).splitlines() == [
        "a.c:3: in f: tiling would gain: 3 cycles [Dependence]",
        "    help: skew it",
        "a.c:3: in f: about 4 times as fast: from 8 to 2 [Optimized]",
    ]
