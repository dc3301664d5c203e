"""Vectors of mixed widths, with branches, calls and updates in order."""

import pytest
from generated.lanes import SHAPES, in_vectors, random_program
from llvm_ir.compiling import printed, to_ir
from running import examples, output_of

import polyloop


@pytest.mark.parametrize("seed", range(examples(1)))
def test_generated_loops_keep_their_bits_their_errno_and_their_exceptions(seed):
    source, kernels = random_program(seed, SHAPES)
    result, shapes = in_vectors(polyloop.read("a.c", ["-DFLAGS=1"], source=source), kernels)
    assert set(shapes) == set(SHAPES)
    before = output_of(source, "-DFLAGS=1", "-fno-sanitize=all")
    assert output_of(result.code, "-DFLAGS=1").splitlines() == before.splitlines()


@pytest.mark.parametrize("seed", range(1, 1 + examples(1)))
def test_so_do_they_in_ir(seed, tmp_path):
    """Only `main` reads `errno`, which is hidden as if that were another file."""
    source, kernels = random_program(seed, SHAPES[seed % 2 :: 2])
    ir = to_ir(source, "front-end", "-DFLAGS=0")
    program = polyloop.read("a.ll", source=ir.replace("@__errno_location", "@hidden"))
    result, shapes = in_vectors(program, kernels)
    assert len(shapes) >= len(kernels) - 2
    code = result.code.decode().replace("@hidden", "@__errno_location")
    assert printed(code, tmp_path) == printed(ir, tmp_path)


def recipe(body, *flags, **options):
    source = f"""#include <math.h>
    void f(int n, int m, double *restrict y, const double *restrict x, const int *at) {{ {body} }}"""
    return polyloop.read("a.c", flags, source=source, **options).optimize().recipe


def test_one_call_leaves_the_rest_its_vectors_unless_its_order_or_a_vector_library_matters():
    loop = "for (int i = 0; i < n; i++) y[i] = %s + x[i] / 3 + x[i + 1] / 7 + 1 / x[i + 2] + 2 / x[i + 3];"
    assert "vectorize" in recipe(loop % "pow(x[i], 1.3)")
    assert "vectorize" not in recipe(loop % "pow(x[i], 1.3)", reassociate=True)
    assert "vectorize" not in recipe(loop % "sqrt(x[i]) + exp(x[i])")


def test_a_maximum_leaves_the_rest_its_vectors():
    loop = "for (int i = 0; i < n; i++) { y[i] = x[i] / 3; if (y[i] > most) most = y[i]; }"
    assert "in-order" in recipe(f"double most = 0; {loop} *y = most;")


def test_a_long_chain_gets_several_vectors_side_by_side():
    steps = "s = s * 0.5 + u; u = u - s / 3;" * 105
    loop = f"for (int i = 0; i < n; i++) {{ double s = x[i], u = 1; {steps} y[i] = s; }}"
    assert "vectorize(i@2,4)" in recipe(loop)


def test_a_store_that_the_source_skips_is_not_made():
    """The cells are constants, so writing back even their own values would crash."""
    source = """static const int cells[64] = {1};
    __attribute__((noinline)) static void f(int *p) {
      for (int j = 0; j < 64; j++) if (p[j] < 0) p[j] = 0;
    }
    int main(void) { f((int *)cells); }"""
    result = polyloop.read("a.c", source=source).optimize("vectorize(j)")
    assert "vectorize" in result.recipe and output_of(result.code, "-fno-sanitize=all") == ""


def test_a_loop_with_no_value_in_vectors_claims_none():
    source = "int A[99][99], V[99]; void f(int n) { for (int j = 0; j < n; j++) A[j][3] += V[j]; }"
    result = polyloop.read("a.c", source=source).optimize("vectorize(j)")
    assert "NotVectorized" in [remark.name for remark in result.nests[0].remarks]


def test_a_skew_does_not_hide_the_lines_that_a_nest_must_load():
    source = """void f(int n, const int *nodes, int *restrict y) {
      for (int e = 0; e < n; e++) for (int k = 0; k < 8; k++) y[e] += nodes[8 * e + k];
    }"""
    nest = polyloop.read("a.c", source=source).nest()
    before, after = (
        n.misses(sizes={"n": 100000}).predicted for n in (nest, nest.skew("k", "e", 7))
    )
    assert after["L1"] == pytest.approx(before["L1"], rel=0.05)


def test_channels_share_the_lanes_where_compilers_cannot_unroll_the_taps():
    source = """void f(long n, long taps, const unsigned char *in, unsigned char *out, const short *w) {
      for (long x = 0; x < n; x++) for (long c = 0; c < 3; c++) {
        int sum = 0;
        for (long k = 0; k < taps; k++) sum += w[k] * in[(x + k) * 3 + c];
        out[x * 3 + c] = sum < 0 ? 0 : sum >> 8;
      }
    }"""
    assert (
        "vectorize(x@2,1),vectorize(c@2,1)" in polyloop.read("a.c", source=source).optimize().recipe
    )


@pytest.mark.parametrize(("row", "is_chosen"), [("i", True), ("n + i", False)])
def test_a_clamp_suits_vectors_only_on_the_cell_that_was_just_stored(row, is_chosen):
    first = "int k = 2 * m + i; y[k] = sqrt(x[i]);"
    clamp = f"k = 2 * m + {row}; if (x[i] > 1) y[k] = 1;"
    assert (
        "vectorize" in recipe(f"for (int i = 0; i < n; i++) {{ {first} {clamp} }}")
    ) == is_chosen
