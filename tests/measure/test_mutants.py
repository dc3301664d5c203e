"""A small, seeded run of experiments/mutants.py."""

from collections import Counter
from pathlib import Path

import pytest

EXPERIMENTS = Path(__file__).parents[2] / "experiments"


@pytest.fixture
def mutants(monkeypatch):
    monkeypatch.syspath_prepend(EXPERIMENTS)
    import mutants

    return mutants


def drawn(mutants):
    sources = [EXPERIMENTS / "kernels" / f"{name}.c" for name in ("column_scan", "row_filter")]
    return mutants.draw(0, sources, ("tile({0},{1},16)", "unroll-and-jam({0},4),scalarize"))


def test_mutants_of_every_kind_are_found(mutants):
    tried, found = Counter(), Counter()
    for mutant in drawn(mutants):
        if tried[mutant.kind] < 4 and (judged := mutants.judge(mutant)) and not judged[1]:
            tried[mutant.kind] += 1
            found[mutant.kind] += judged[0] == "different"
        if tried.total() == 4 * len(mutants.KINDS):
            break
    # Some that no proof covers are harmless all the same, or need gigabytes to show.
    assert found.total() >= 13 and min(found.values()) >= 2, found


def test_mutants_that_are_proved_harmless_are_not_accused(mutants):
    reasons = set()
    for mutant in drawn(mutants):
        try:
            reason = mutants.proved(mutant)
        except mutants.PolyloopError:
            continue
        if reason and reason not in reasons:
            reasons.add(reason)
            assert mutants.verified(mutant) == "same", mutant
        if len(reasons) == 3:
            break
