"""Undoing an author's unroll-and-jam."""

import pytest
from generated.shared_loops import compared, jammed
from running import examples
from snippets import nest_of

import polyloop

SIGNATURE = "void f(int n, int m, float *y, const float *x, const float *w)"


def jam(start="0", before="", term="x[(i + u) * m + k] * c", after=""):
    return f"""float all = 0;
for (int i = 0; i < n; i += 4) for (int j = 0; j < m; j++) {{
  float s[4];
  for (int u = 0; u < 4; u++) s[u] = {start};
  for (int k = 0; k < m; k++) {{
    float c = w[j * m + k]; {before}
    for (int u = 0; u < 4; u++) s[u] += {term};
  }}
  for (int u = 0; u < 4; u++) {{ y[(i + u) * m + j] = s[u]; {after} }}
}}
y[0] += all;"""


def test_generated_nests_compute_the_same_even_where_arrays_overlap():
    counts = compared(jammed, 1, min(99, examples(8)), overlaps=True)
    assert counts["ran"] >= 5 and counts["refused"] and counts["square"] and counts["outside"]


def test_the_plain_nest_has_three_loops():
    assert nest_of(jam(), SIGNATURE).apply("unjam(i)").order == ["i", "j", "k"]


@pytest.mark.parametrize(
    ("parts", "cause"),
    [
        ({"term": "x[(i + u) * m + k] * s[0]"}, "share the cells of `s`"),
        ({"term": "x[(i + u) * m + k] * u"}, "tells the copies apart"),
        ({"term": "x[(i + u) * m + k] * (c += 1)"}, "share `c`"),
        ({"before": "all += c;"}, "share `all`"),
        ({"start": "y[(i + u - 1) * m + j]"}, "a dependence on y"),
        ({"before": "c += y[i * m + j];"}, "a dependence on y"),
    ],
)
def test_copies_that_are_not_alike_or_apart_stay(parts, cause):
    with pytest.raises(polyloop.Unknown, match=cause):
        nest_of(jam(**parts), SIGNATURE).apply("unjam(i)")


def test_the_default_search_starts_from_the_plain_nest():
    recipe = nest_of(jam(), SIGNATURE).optimize(sizes={"n": 800, "m": 800}).recipe
    assert recipe.startswith("unjam") and "pack" in recipe
