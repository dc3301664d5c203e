"""How many copies a private scalar needs."""

from collections import Counter

from snippets import nest_of

from polyloop.lower import storage
from polyloop.nest import schedule

LOOPS = "for (int i = 0; i < n; i++) for (int j = 0; j < m; j++)"
CASES = {
    f"{LOOPS} {{ unsigned s = A[i][j]; B[i][j] = s * s; }}": [
        "interchange(i,j),unroll-and-jam(j,2)",
        "interchange(i,j),skew(i,j,1)",
        "distribute(j)",
        "distribute(j),fuse(j,j)",
        "distribute(j),fuse(j,j,1)",
        "distribute(j),fuse(j,j),unroll(j,2),interchange(i,j#1)",
    ],
    f"{LOOPS} {{ unsigned s = 0; for (int k = 0; k < n; k++) s += A[i][k]; B[i][j] = s; }}": [
        "interchange(i,j)",
        "interchange(j,k)",
        "unroll-and-jam(j,2)",
    ],
}


def test_the_quick_test_for_one_copy_agrees_with_the_exact_count():
    seen = Counter()
    for body, recipe in ((text, own) for text, recipes in CASES.items() for own in recipes):
        nest = nest_of(body).apply(recipe)._model
        for array in (array for array in nest.arrays if array.private is not None):
            placements = schedule.placements(nest)
            users = [p for p in placements if any(a.array is array for a in p.statement.accesses)]
            is_one = set(storage._moduli(nest, array, users, shared=False)) == {1}
            seen[storage._has_one_turn_each(array, users), is_one] += 1
    assert not seen[True, False] and seen[True, True] >= 3 and seen[False, False] >= 3
