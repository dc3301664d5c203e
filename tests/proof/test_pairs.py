"""The pairs in `pairs/`. `experiments/proof_pairs/written.py` describes their form."""

import shutil

import pytest
from proof_pairs.written import written

from polyloop.proof.prover import attempts

pytestmark = pytest.mark.skipif(not shutil.which("clang-22"), reason="no clang-22")


def each(kind):
    return pytest.mark.parametrize("pair", list(written(kind, 0)), ids=lambda pair: pair.name)


def attempt(pair):
    first, second = (program._tree for program in pair.programs())
    [found] = attempts(first, second, ["f"], no_alias=pair.no_alias, reassociate=pair.reassociate)
    return found


@each("different")
def test_it_is_not_proved(pair):
    found = attempt(pair)
    assert not found.proved, pair.made
    assert found.note and found.cause not in ("", "internal", "isl", "reading", "budget")


@each("equal")
def test_it_is_proved(pair):
    found = attempt(pair)
    assert found.proved, found.note
