"""Transformed nests compute what the originals do, under gcc and clang and in other builds."""

import os
import shutil
from collections import Counter

import pytest
from generated.batches import WANTED, run_batch
from generated.proofs import second_opinion
from running import STRICT, examples, output_of
from snippets import nest_of

import polyloop
from polyloop import limits, processes
from polyloop.nest import budget
from polyloop.proof import prover

COMPILERS = tuple(filter(shutil.which, ("gcc", "clang-22")))


@pytest.mark.skipif("gcc" not in COMPILERS, reason="needs gcc")
def test_random_pipelines_compute_the_same(monkeypatch):
    # A few nests would take most of the time. Unlike one on time, this limit is the same anywhere.
    monkeypatch.setattr(limits, "ISL_OPERATIONS", 300_000)
    # isl's scheduler takes a tenth of a second, or else its numbers explode and it never ends.
    monkeypatch.setattr(budget, "isolated", lambda work, _: processes.isolated(work, 2))
    first = int.from_bytes(os.urandom(3)) if "POLYLOOP_SCALE" in os.environ else 0
    counts, missing = Counter(), [*WANTED, *(f"build: {name}" for name in COMPILERS)]
    for done in range(examples(18) + 12):
        # Waiting for chance to bring the last few would take half as long again.
        sought = missing if done >= examples(14) else ()
        proves = done < examples(3) or ("clang-22" in COMPILERS and not counts["proof: proved"])
        outcome = run_batch(first + done, 12, COMPILERS, sought, int(proves))
        assert not outcome.faults, outcome.faults[0]
        assert not outcome.warnings, outcome.warnings[0]
        counts += outcome.counts
        missing = [name for name in missing if not counts[name]]
        if not missing and done + 1 >= examples(15) and counts["ran"] >= examples(150):
            break
    assert not missing
    assert counts["ran"] >= examples(150) and counts["warnings: none"] >= examples(120)
    assert counts["proof: proved"] or "clang-22" not in COMPILERS


def test_the_two_oracles_are_held_against_each_other(monkeypatch):
    first = "void f(int n, int *a) { for (int i = 0; i < n; i++) a[i] = 1; }"
    second = first.replace("= 1", "= 1 + (i == 4096)")

    def opinion(runs_agree, *attempt):
        monkeypatch.setattr(prover, "attempts", lambda *_, **__: [prover.Attempt("f", *attempt)])
        return second_opinion(first, second, (), {}, runs_agree)[1]

    assert opinion(False, True) == "proved, but the runs differ"
    assert "has a witness with n=4097" in opinion(True, False, "", "values", ({"n": 4097},))


def test_a_counter_that_cancels_is_not_named_before_its_loop():
    body = "for (int i = 0; i < n; i++) for (int j = 0; j < m; j++) V[i + j - j] += A[i][j];"
    assert nest_of(body).optimize("scalarize").verify()


def test_what_only_dead_code_used_draws_no_warning():
    body = """unsigned t = 0, only = 3;
for (int i = 0; i < n; i++) for (int j = 0; j < m; j++) {
  t = A[j][i];
  if (i > i + 1) { V[0] = t + only; goto out; }
  B[j][i] = 1;
}
V[1] = 1;
out: V[2] = 2;"""
    code = nest_of(body).interchange("i", "j").to_c() + "int main(void) { f(3, 4); }"
    assert output_of(code, *STRICT) == ""


def test_a_loop_that_the_guard_leaves_only_outside_its_array_draws_no_warning():
    source = """unsigned A[128][128];
void f(int n) { for (long i = n; i >= 0; i--) for (int j = -1; j <= n; j++) A[n + 64][j + 63] = A[i % 3 + 63][i + 63]; }
int main(void) {}"""
    code = polyloop.read("main.c", source=source).nest().apply("unroll-and-jam(j,2)").to_c()
    assert output_of(code, *STRICT, "-O2", "-fno-sanitize=all", compiler="gcc") == ""


def test_a_remainder_that_constant_sizes_rule_out_draws_no_warning():
    source = """#define N 1000
#define M 1200
static void f(int n, int m, double C[][N + 0], double A[][M + 0], double B[][N + 0]) {
  for (int i = 0; i < n; i++)
    for (int k = 0; k < m; k++)
      for (int j = 0; j < n; j++) C[i][j] += A[i][k] * B[k][j];
}
double C[N][N], A[N][M], B[M][N];
int main(void) { f(N, M, C, A, B); }"""
    nest = polyloop.read("main.c", source=source).nest()
    for tiling in ("tile(i,k,j,32)", "block(i,k,j,64,64,512)"):
        code = nest.apply(f"{tiling},unroll-and-jam(i,4),unroll-and-jam(k,4),scalarize").to_c()
        assert output_of(code, *STRICT, "-O2", "-fno-sanitize=all", compiler="gcc") == ""
