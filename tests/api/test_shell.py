"""Rewriting under and beside OpenMP's pragmas, whose own loops keep their text."""

import pickle
import re

import pytest
from running import output_of
from snippets import nest_of, new_code

import polyloop

PROGRAM = """#include <stdio.h>
unsigned A[6][20][20], B[6][20][20], row[20][20];
#pragma omp threadprivate(row)
void f(int n, unsigned (*p)[20][20], unsigned (*q)[20][20]) {
  int i, j, k;
  unsigned sum = 0;
#pragma omp parallel num_threads(3) default(none) shared(n, p, q, sum) private(i, j, k)
  for (int step = 0; step < 3; step++) {
#pragma omp for schedule(static, 2) nowait
    for (k = 0; k < 6; k++)
      for (i = 0; i < n; i++)
        for (j = 0; j < n; j++) row[j][i] = p[k][j][i] += q[k][j][i] * 3u + (unsigned)step;
#pragma omp for schedule(static, 2) reduction(+ : sum)
    for (k = 0; k < 6; k++) {
#pragma GCC ivdep
      for (i = 0; i < n; i++)
        for (j = 0; j < n; j++) sum += q[k][j][i] ^= p[k][j][i];
    }
  }
  printf("%u\\n", sum);
}
int main(void) {
  f(20, A, B), f(7, A, A), f(0, B, A);
  printf("%u %u\\n", A[5][6][3], B[2][19][1]);
}
"""


def threaded(source=PROGRAM):
    return polyloop.read("p.c", ["-fopenmp"], source=source)


def pragmas(code):
    return re.findall(r"#pragma omp threadprivate.*|#pragma omp.*\n.*", code)


@pytest.mark.parametrize("passes", ["interchange(i,j),unroll(i,3)", "widen"])
def test_the_parts_change_and_every_pragma_stays(passes):
    code = threaded().optimize(passes).to_c()
    assert code.count("{ /* polyloop: begin") == 2 and pragmas(code) == pragmas(PROGRAM)
    expected = output_of(PROGRAM)
    assert output_of(code) == expected == output_of(code, "-fopenmp")


def test_a_hint_leaves_with_the_loop_that_it_was_for():
    nest = nest_of(
        "#pragma GCC ivdep\nfor (int i = 0; i < 9; i++) for (int j = 0; j < 9; j++) A[j][i] = 1;"
    )
    swapped = nest.interchange("i", "j")
    assert "ivdep" in swapped.to_c() and "ivdep" not in new_code(swapped)


def test_a_governed_loop_cannot_be_moved_or_given_to_threads_again():
    nest = threaded().nest()
    with pytest.raises(polyloop.Unknown, match="#pragma omp"):
        nest.interchange("k", "i")
    with pytest.raises(polyloop.Unknown, match="already gives it to threads"):
        nest.apply("parallel(i)")


def test_a_recipe_and_a_pickle_give_the_same_code():
    nest = threaded().nest()
    changed = nest.apply("interchange(i,j)")
    assert changed.order == ["step", "k", "j", "i"]
    assert nest.apply(changed.recipe).to_c() == changed.to_c()
    assert pickle.loads(pickle.dumps(changed)).to_c() == changed.to_c()


def test_a_loop_with_an_if_directive_is_analysed_for_this_build_and_keeps_its_text():
    nest = nest_of("""for (int s = 0; s < n; s++) {
#ifdef TRACE
  V[0]++;
#endif
  for (int i = 0; i < n; i++) for (int j = 0; j < m; j++) A[j][i] += 1;
}""")
    assert {d.array for d in nest.dependences()} == {"A"}
    assert "#ifdef TRACE\n  V[0]++;\n#endif" in nest.interchange("i", "j").to_c()
