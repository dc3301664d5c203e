"""Loops that wait for memory at large sizes, and sums that must keep their order."""

import re
import shutil
import subprocess

import pytest

import polyloop

RELAX = """double relax(int n, int m, double *to, double *v, double *c, double *d) {
  double energy = 0;
  for (int i = 1; i < n - 1; i++)
    for (int j = 1; j < m - 1; j++) {
      int at = i * m + j;
      to[at] = (c[at] - c[at - 1]) * (v[at + 1] - v[at - 1]) + (d[at] - d[at - m]) * (v[at + m] - v[at - m])
             + (c[at + 1] + d[at + m]) * (v[at] - 1) - c[at] * d[at];
      energy += to[at] * v[at];
    }
  return energy;
}"""
ROWS = """void f(int n, int m, {kind} *A, {kind} *x, {kind} *y) {{
  for (int i = 0; i < n; i++) {{
    {kind} s = 0;
    for (int j = 0; j < m; j++) s += {term};
    y[i] = s;
  }}
}}"""


def jammed(kind="float", term="A[i * m + j] * x[j]"):
    source = ROWS.format(kind=kind, term=term)
    return polyloop.read("f.c", source=source).optimize("jam(i,8),scalarize,widen")


def test_vectors_that_gain_only_in_the_cache_are_taken():
    result = polyloop.read("f.c", source=RELAX).optimize()
    assert "in-order" in result.recipe
    assert any("m=205" in remark.message for remark in result.nests[0].remarks)
    assert re.search(r"energy \+= lanes\d\[lane\] \* lanes\d\[lane\]", result.to_c())
    result.verify()


def test_sizes_that_are_given_are_not_made_smaller():
    result = polyloop.read("f.c", source=RELAX).optimize(sizes={"n": 2000, "m": 2000})
    assert not result.changed


def test_a_loop_that_compilers_vectorize_is_left_alone():
    source = RELAX.replace("energy += to[at] * v[at];", "")
    assert not polyloop.read("f.c", source=source).optimize().changed


@pytest.mark.parametrize("kind", ["float", "double"])
def test_jammed_sums_stay_in_scalars(kind):
    result = jammed(kind)
    assert result.to_c().count("= POLYLOOP_SCALAR(") == 8
    result.verify()


@pytest.mark.parametrize("change", [{"kind": "long double"}, {"term": "A[i * m + j] / x[j]"}])
def test_other_sums_are_left_to_the_compiler(change):
    result = jammed(**change)
    assert result.changed and "POLYLOOP_SCALAR" not in result.to_c()


def test_gcc_does_not_shuffle_the_terms_of_jammed_sums():
    if not shutil.which("gcc") or b"x86_64" not in subprocess.check_output(["gcc", "-dumpmachine"]):
        pytest.skip("needs gcc for x86-64")
    command = ["gcc", "-O3", "-march=haswell", "-ffp-contract=off", "-S", "-o-", "-xc", "-"]
    text = subprocess.check_output(command, input=jammed().to_c(), text=True)
    assert max(block.count("vmulss") for block in re.split(r"\n\.L\w+:", text)) >= 8
    assert "vaddps" not in text


def test_a_remark_names_only_the_sizes_that_bound_loops():
    source = """void f(int n, int m, int pitch, int first, float *a) {
      for (int i = 0; i < n; i++) for (int j = 0; j < m; j++) a[i * pitch + j + first] *= 2;
    }"""
    [nest] = polyloop.read("f.c", source=source).optimize().nests
    assert set(re.findall(r"(\w+)=\d", nest.remarks[-1].message)) == {"n", "m"}
