import re

import pytest
from snippets import nest_of, new_code, program_of, same_output

import polyloop

LOOP = "for (int i = 0; i < n; i++) "


def test_an_affine_exit_is_part_of_the_domain():
    nest = nest_of(LOOP + "{ if (i == m) break; V[i] = 1; }").unify_exits()
    expected = "[n, m] -> { S0[i] : 0 <= i < n and (m < 0 or i < m) }"
    assert nest.statements[0].domain.is_equal(type(nest.statements[0].domain)(expected))
    assert "break" not in new_code(nest)


def test_an_exit_on_data_forbids_an_interchange():
    nest = nest_of(LOOP + "for (int j = 0; j < m; j++) { if (V[j] == 7) return; A[j][i] = 1; }")
    with pytest.raises(polyloop.Illegal, match="a dependence on return"):
        nest.interchange("i", "j")


def test_the_nest_inside_an_iterative_solver_is_optimised():
    body = """int steps = 0;
    while (1) {
      unsigned change = 0;
      for (int i = 0; i < 40; i++)
        for (int j = 0; j < 40; j++) { A[j][i] /= 2; change |= A[j][i]; }
      if (!change) break;
      steps++;
    }
    return steps;"""
    nest = nest_of(body, "int f(void)").optimize("interchange")
    assert nest.order[1:] == ["j", "i"]
    assert nest.verify()


def test_unrolled_code_touches_no_memory_past_the_exit():
    source = """#include <stdio.h>
#include <stdlib.h>
static int f(const char *text) { int i = 0; while (text[i]) i++; return i; }
int main(void) {
  for (int n = 0; n < 9; n++) {
    char *text = calloc(n + 1, 1);
    for (int k = 0; k < n; k++) text[k] = 'x';
    printf("%d\\n", f(text));
    free(text);
  }
}"""
    same_output(source, "unroll(i,4)")


@pytest.mark.parametrize("remainder", ["epilogue", "prologue"])
@pytest.mark.parametrize(
    ("kind", "header", "cases"),
    [
        (
            "int",
            "i = a; i < b; i++",
            "{INT_MAX - 5, INT_MAX}, {INT_MIN, INT_MIN + 9}, {INT_MAX, INT_MIN}",
        ),
        (
            "long",
            "i = a; i > b; i -= 3",
            "{LONG_MIN + 23, LONG_MIN + 2}, {LONG_MAX, LONG_MAX - 13}, {9, -9}",
        ),
        ("unsigned", "i = a; i != b; i++", "{UINT_MAX - 2, 7}, {3, 3}, {0, 9}"),
        ("unsigned char", "i = a; i != b; i += 5", "{1, 0}, {0, 45}"),
        (
            "unsigned long",
            "i = a; i <= b; i += 2",
            "{ULONG_MAX - 12, ULONG_MAX - 2}, {5, 0}, {0, 18}",
        ),
    ],
)
def test_counts_at_the_edges_of_the_counter_s_type(kind, header, cases, remainder):
    source = f"""#include <limits.h>
#include <stdio.h>
static unsigned f({kind} a, {kind} b) {{
  unsigned hash = 1; {kind} i;
  for ({header}) hash = hash * 31u + (unsigned)i;
  return hash ^ (unsigned)i;
}}
int main(void) {{
  {kind} cases[][2] = {{{cases}}};
  for (unsigned k = 0; k < sizeof cases / sizeof cases[0]; k++) printf("%u\\n", f(cases[k][0], cases[k][1]));
}}"""
    same_output(source, f"unroll(i,4,{remainder})")


def test_a_constant_loop_unrolls_fully():
    code = new_code(nest_of("for (int i = 0; i < 3; i++) V[i] += 1;").unroll("i"))
    assert "for" not in code
    assert code.count("V[i] += 1;") == 3


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("i", 0), "at least 1"),
        (("x", 2), "no loop is named x"),
        (("i", 10**6), "limit of 1024"),
        (("i", 2, "middle"), "epilogue"),
    ],
)
def test_a_bad_request_is_named(arguments, message):
    with pytest.raises(polyloop.InputError, match=message):
        nest_of(LOOP + "V[i] = 1;").unroll(*arguments)


def test_jamming_is_checked():
    with pytest.raises(polyloop.Illegal):
        nest_of(LOOP + "for (int j = 0; j < m; j++) A[i + 1][j] = A[i][j + 1];").unroll_and_jam(
            "i", 2
        )


@pytest.mark.parametrize(
    ("branch", "budget"),
    [
        ("if (V[i] > 3) W[i] = 0;", 60),
        ("if (m > 3) W[i] = 0;", 90),
        ("if (i > 3) W[i] = 0;", 90),
        ("if (m > 3) break;", 60),
    ],
)
def test_the_budget_rises_for_a_branch_on_a_carried_value_that_leads_to_no_exit(branch, budget):
    remark = nest_of(LOOP + f"{{ {branch} m += V[i]; }}").optimize("unroll").remarks[0]
    assert f"budget {budget} " in remark.message


def test_an_unroll_model_is_a_plain_function():
    nest = nest_of(LOOP + "V[i] += 1;")
    assert "unrolled i by 3" in nest.optimize("unroll", model=lambda loop: 3).remarks[-1].message
    with pytest.raises(polyloop.InputError, match="at least 1"):
        nest.optimize("unroll", model=lambda loop: 0)


@pytest.mark.parametrize(
    ("counter", "value", "dropped"),
    [
        ("int i = m", "(long)i", True),
        ("int i = 0", "(long)(unsigned)i", True),
        ("int i = 0", "(long)(unsigned)(i + 2)", True),
        ("int i = m", "(long)(unsigned)i", False),
        ("unsigned i = 0", "(long)i", True),
        ("unsigned i = 0", "(long)(int)i", True),
        ("int i = 0", "(long)(short)i", False),
    ],
)
def test_an_extension_is_dropped_exactly_where_the_range_allows(counter, value, dropped):
    nest = nest_of(
        f"for ({counter}; (int)i < n; i++) s = s * 3 + {value};\nreturn s;",
        "unsigned long f(int n, int m, unsigned long s)",
    ).widen()
    statement = next(line for line in nest.to_c().splitlines() if "s * 3" in line)
    assert bool(re.search(r"\((unsigned|unsigned int|int|short)\)", statement)) != dropped
    assert ("needs no extension" in nest.remarks[0].message) or not dropped
    assert nest.verify()


def test_analyses_work_on_the_result():
    nest = program_of(
        LOOP + "for (int j = 1; j < m; j++) { if (j > i) break; A[j][i] = A[j - 1][i]; }"
    ).nest()
    result = nest.unify_exits().unroll("j", 2).widen()
    assert {d.kind for d in result.dependences()} == {"flow"}
    assert result.rank()
    assert result.misses(sizes={"n": 40, "m": 40}) is not None
    assert result.verify()


def test_a_loop_that_is_unbounded_for_some_sizes_only_never_loses_its_end():
    source = """#include <stdio.h>
static int f(int n, const int *stop) {
  int seen = 0;
  for (int j = -4; j != n; j++) { if (*stop == seen) break; seen += 2 + seen * seen % 2; }
  return seen;
}
int main(void) {
  for (int n = -6; n < 9; n++) printf("%d\\n", f(n, &(int){n < -4 ? 20 : -1}));
}"""
    same_output(source, "unify-exits")
    (nest,) = same_output(source, "unroll(j,4)").nests
    assert nest.assumptions == ["every loop reaches its bound: n >= -4"]


def test_exits_whose_domains_are_too_intricate_are_left_to_run_time(monkeypatch):
    source = """#include <stdio.h>
    unsigned A[32][32];
    unsigned f(int n, int m) {
      int i = -1, j = -2; unsigned t = 0;
      for (i = 0; i < n; i++) {
        for (j = i; j < m; j += 4) {
          if (i + j > n) goto next;
          A[j][i] = 3u * A[j][i] + t;
          if (j == m - 3) break;
          A[j][i + 1] ^= A[j][i];
        }
        A[i][0] += 7u;
        next: t = 5u * t + (unsigned)j;
      }
      return t + 31u * (unsigned)i + (unsigned)j + A[9][3];
    }
    int main(void) { for (int k = 0; k < 900; k++) printf("%u\\n", f(k / 30, k % 30)); }"""
    # Running out of the whole budget would take seconds.
    monkeypatch.setattr(polyloop.limits, "ISL_OPERATIONS", 600_000)
    [nest] = same_output(source, "unify-exits,unroll(j,5),widen").nests
    assert not all(dependence.exact for dependence in nest.dependences())


def test_a_nest_whose_exits_cannot_be_read_exactly_still_gets_a_model(monkeypatch):
    monkeypatch.setattr(polyloop.limits, "ISL_OPERATIONS", 300_000)
    nest = nest_of("""int k = 0;
    for (int i = 0; i < n; i++) {
      for (int j = i; j < m; j += 3) {
        for (k = j; k < m + n; k += 5) { if (i + j + k > n + 3) goto next; A[j][k] += 1; if (k + j == m - 2) goto on; }
        if (j == n - 1) break;
        on: A[j][i]++;
      }
      next: A[i][0] += k;
    }""")
    assert nest.order == ["i", "j", "k"]
    assert not all(access.exact for s in nest._model.statements for access in s.accesses)
