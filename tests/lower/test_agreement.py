"""Bodies under a test on data, which run in vectors where all lanes agree."""

import pytest
from generated.lanes import in_vectors, random_program
from running import examples, output_of

import polyloop

PARTICLES = """#include <stdio.h>
#include <stdlib.h>
#ifndef PARTS
#define PARTS 5
#endif
typedef struct { double mass[PARTS]; } Blend;
void f(int n, Blend *out, const Blend *in, const char *is_used) {
  for (int i = 0; i < n; i++) {
    if (!is_used[i]) continue;
    double total = 0, share[PARTS];
    for (int k = 0; k < PARTS; k++) total += in[i].mass[k];
    double a = in[i].mass[0] / total, b = in[i].mass[1] / total, c = 1 / (a + 2) + 1 / (b + 3);
    for (int k = 0; k < PARTS; k++) share[k] = c / (in[i].mass[k] + a);
    for (int k = 0; k < PARTS; k++) out[i].mass[k] = share[k] - share[PARTS - 1 - k] * b;
  }
}
int main(void) {
  void (*volatile call)(int, Blend *, const Blend *, const char *) = f;
  for (int used = 1; used < 70; used += 17) {
    Blend *in = malloc(used * sizeof *in), *out = calloc(used, sizeof *out);
    char is_used[99];
    for (int i = 0; i < 99; i++) is_used[i] = i < used && i != 20;
    for (int i = 0; i < used * PARTS; i++) in[i / PARTS].mass[i % PARTS] = 1 + i % 7;
    call(99, out, in, is_used);
    for (int i = 0; i < used * PARTS; i++) printf("%a\\n", out[i / PARTS].mass[i % PARTS]);
    free(in), free(out);
  }
}"""


def test_cells_that_the_test_excludes_are_not_touched_in_this_build_or_another():
    """The arrays end with the last cell that is used."""
    result = polyloop.read("a.c", source=PARTICLES).optimize(function="f")
    assert "vectorize" in result.recipe and b"lanes_disagree" in result.code
    for flags in [], ["-DPARTS=7"]:
        assert output_of(result.code, *flags) == output_of(PARTICLES, *flags)


@pytest.mark.parametrize("seed", range(examples(1)))
def test_generated_bodies_keep_their_bits_and_their_exceptions(seed):
    source, kernels = random_program(seed, ["fork"] * 4)
    result, shapes = in_vectors(polyloop.read("a.c", ["-DFLAGS=1"], source=source), kernels)
    turns = sum(2 if "(j,2" in kernel.passes else 1 for kernel in kernels)
    assert len(shapes) == len(kernels) and result.code.count(b"int lanes_disagree") == turns
    before = output_of(source, "-DFLAGS=1", "-fno-sanitize=all")
    assert output_of(result.code, "-DFLAGS=1").splitlines() == before.splitlines()


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ("if (at[i]) { double t = x[i]; y[i] = t * t; }", "under a test on data"),
        ("for (int k = 0; k < at[i]; k++) y[i] += x[k];", "whose end depends on data"),
    ],
)
def test_a_remark_tells_a_test_from_an_end(body, words):
    source = f"""void f(int n, double *restrict y, const double *x, const int *at) {{
      for (int i = 0; i < n; i++) {{ {body} }} }}"""
    [nest] = polyloop.read("a.c", source=source).optimize().nests
    assert words in nest.remarks[-1].message
