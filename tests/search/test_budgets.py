"""Budgets under threads, and what `optimize` says when it settles for less."""

import threading
from concurrent.futures import ThreadPoolExecutor

import islpy as isl
import pytest

import polyloop
from polyloop import limits
from polyloop.nest.budget import OverBudget, budget, forked, tick
from polyloop.rewriting import pipeline as optimized
from polyloop.search.default import plan as search

MATMUL = """void f(int n, double C[restrict n][n], double A[restrict n][n], double B[restrict n][n]) {
  for (int i = 0; i < n; i++) for (int j = 0; j < n; j++) for (int k = 0; k < n; k++)
    C[i][j] += A[i][k] * B[k][j];
}"""


def matmul():
    return polyloop.read("f.c", source=MATMUL)


def fallbacks(result):
    return [r.message for nest in result.nests for r in nest.remarks if r.name == "FellBack"]


def test_work_that_runs_out_while_islpy_converts_an_argument_is_over_budget(monkeypatch):
    piece, outcomes = isl.BasicSet("{ [i] : i > 0 }"), set()
    for operations in range(1, 40):
        monkeypatch.setattr(limits, "ISL_OPERATIONS", operations)
        try:
            with budget():
                isl.Map.from_range(piece)
            outcomes.add("done")
        except OverBudget:
            outcomes.add("over")
    assert outcomes == {"done", "over"}


def test_one_threads_spent_budget_is_not_anothers():
    nest, spent, ticked = matmul().nest(), threading.Event(), threading.Event()

    def overspend():
        with budget(steps=-1):
            spent.set()
            ticked.wait()
            with pytest.raises(OverBudget):
                tick()

    with ThreadPoolExecutor(1) as pool:
        other = pool.submit(overspend)
        spent.wait()
        try:
            tick()
        finally:
            ticked.set()
        assert len(nest.dependences()) == 3
        other.result()


def test_threads_give_what_one_does_while_another_runs_isl_dry():
    def work(_):
        program = matmul()
        return program.optimize("tile(i,j,k,8),widen").code, str(program.nest().writes)

    def run_dry():

        while not finished.wait(0.005):
            with pytest.raises(OverBudget), budget():
                isl.DEFAULT_CONTEXT.set_max_operations(1)
                finished.wait(0.005)
                isl.Set("{ [i, j] : 0 <= i < j < 9 }").lexmax()

    expected, finished = work(0), threading.Event()
    with ThreadPoolExecutor(5) as pool:
        spoiler = pool.submit(run_dry)
        try:
            assert list(pool.map(work, range(6))) == [expected] * 6
        finally:
            finished.set()
        spoiler.result()


def test_plans_that_cannot_be_lowered_give_way_to_the_plain_order(monkeypatch):
    carried_out, searches = optimized.carried_out, []

    def only_plain(nest):
        if any(step.name not in ("permute", "if-long") for step in nest.recipe):
            raise polyloop.Unknown("isl dropped an instance")
        return carried_out(nest)

    monkeypatch.setattr(optimized, "carried_out", only_plain)
    monkeypatch.setattr(search, "at_large_sizes", lambda n, setting: searches.append(n) or setting)
    [nest] = matmul().optimize().nests
    assert nest.order == ["i", "k", "j"] and len(searches) == 1
    assert nest.remarks[-1].name == "NextBest" and "isl dropped" in nest.remarks[-1].message


def test_a_search_over_its_budget_gives_the_best_so_far():
    result = matmul().optimize(limits={"work": 0})
    [message] = fallbacks(result)
    assert "went over its budget" in message and result.nests[0].order == ["i", "k", "j"]


def test_a_deep_nest_falls_back_with_the_reason(monkeypatch):
    monkeypatch.setattr(limits, "RANKED_DEPTH", 2)
    [message] = fallbacks(matmul().optimize())
    assert "over 2 loops deep" in message


def test_a_model_without_costs_is_replaced_with_a_remark():
    [message] = fallbacks(matmul().optimize("fuse", model="llvm-16"))
    assert "llvm-16 gives no costs" in message


def test_forked_work_gives_its_text_or_is_stopped(monkeypatch):
    monkeypatch.setattr(limits, "SECONDS", 0.5)
    with budget():
        assert forked(lambda: "é" * 100_000) == "é" * 100_000
    with pytest.raises(OverBudget), budget():
        forked(lambda: str(sum(range(10**15))))
    with pytest.raises(polyloop.Unknown, match="could not finish"), budget():
        forked(lambda: str(isl.Set("{ [i")))


def test_the_scheduler_is_stopped_when_its_numbers_explode(monkeypatch):
    source = """#define K 5
    #define D 64 + (int)sizeof(enum c)
    enum c { X }; unsigned A[128][128], V[256], F[8192];
    void f(int n, int m, unsigned *p) {
      for (int i = 0; i <= K; i++) {
        for (int j = 1; j < K; j++) {
          (F + 4096)[(j - 1) * m + n] = A[j + 63][n + 66];
          for (int k = -2; k < (n < i + 3 ? n : i + 3); k++) {
            unsigned d = A[D][k % 3 + 64];
            (F + 4096)[(k + 1) * m + i + 2] ^= d;
            V[3] += d;
          }
          unsigned d = A[i / 2 + 2 + D][j + 65];
          A[i + 64][j + 66] ^= d;
          V[3] += d;
        }
        A[2 - i + D][65 - i] += p[i + 64];
        p[n + 66] = i;
      }
    }"""
    nest = polyloop.read("f.c", source=source).nest("f")
    monkeypatch.setattr(limits, "SECONDS", 3.0)
    result = nest.optimize("reschedule")
    assert not result.changed and "over its budget" in result.remarks[-1].message
