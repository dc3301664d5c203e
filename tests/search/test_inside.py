"""A nest that an exit or a bound from data hinders is rewritten from the inside."""

import pytest
from snippets import program_of

ROWS = """for (int r = 0; r < n; r++) for (int v = 0; v < m; v++) {
  float s = 0;
  for (int e = start[r]; e < start[r + 1]; e++) s += value[e] * x[column[e] * m + v];
  y[r * m + v] = s;
}"""
SETTLING = """for (int t = 0; t < 99; t++) {
  for (int v = 0; v < m; v++) for (int r = 0; r < n; r++) y[r * m + v] += x[r * m + v];
  if (y[0] > 9) break;
}"""
SIGNATURE = "void f(int n, int m, int *start, int *column, float *value, float *x, float *y)"


@pytest.mark.parametrize("body", [ROWS, SETTLING], ids=["sparse rows", "until it settles"])
def test_the_nests_inside_are_searched_and_the_recipe_says_so(body):
    program = program_of(body, SIGNATURE, head="")
    result = program.optimize()
    assert result.changed and result.recipe.startswith("inside@2")
    assert program.optimize(result.recipe).code == result.code
    assert program.nest().apply(result.recipe).to_c() == result.to_c()


def test_it_stays_whole_if_the_nests_inside_are_hindered_too():
    body = SETTLING.replace("y[r * m + v] += x[r * m + v];", "if ((y[r * m + v] += 1) > 5) return;")
    nest = program_of(body, SIGNATURE, head="").nest()
    assert nest.apply("inside,unroll(t,2)").recipe.startswith("unroll(t")
