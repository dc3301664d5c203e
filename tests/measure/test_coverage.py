"""Which branches of the new code ran, under each compiler."""

import json
import shutil
import threading
from pathlib import Path

import pytest
from click.testing import CliRunner
from running import output_of

import polyloop
from polyloop import progress
from polyloop.cli.main import cli
from polyloop.tree.program import BEGIN_MARK, END_MARK

OLD = "for (i = 0; i < n; i++) x[i] += 1;"
NEW = "for (i = n; i > 0; i--) x[i - 1] += 1;"
NEVER = "n * 2u == 1"


@pytest.fixture(params=["gcc", "clang-22"])
def compiler(request):
    if not shutil.which(request.param):
        pytest.skip(f"needs {request.param}")
    return request.param


def function(body, head=""):
    return f"{head}void f(int n, double *x) {{ int i;\n{body}\n}}\n"


def check(first, second, compiler=None, flags=()):
    versions = [polyloop.read("k.c", flags, source=text) for text in (first, second)]
    return versions[0].verify(versions[1], compiler=compiler)


def marked(body):
    return f"{{ {BEGIN_MARK} {body} {END_MARK} }}"


IDLE = {
    "guard": f"if ({NEVER}) {NEW} else {OLD}",
    "early return": f"if ({NEVER}) {{ {NEW} return; }} {OLD}",
    "inverted guard": f"if (!({NEVER})) {OLD} else {NEW}",
    "constant guard": marked(f"if (sizeof(int) == 3) {{ {NEW} }} else {{ {OLD} }}"),
    "guard with a loop of its own": marked(f"int k, safe = {NEVER}; for (k = 0; k < n; k++) safe &= 1; if (safe) {{ {NEW} }} else {{ {OLD} }}"),
    "unrolled fully": marked(f"if ({NEVER}) {{ x[0] += 1; }} else {{ {OLD} }}"),
    "empty tiles": marked(f"if (n <= 0) {{ int t; for (t = 0; t < 2; t++) {NEW} }} else {{ {OLD} }}"),
}  # fmt: skip


@pytest.mark.parametrize("body", IDLE.values(), ids=IDLE)
def test_rewritten_loops_that_never_ran_are_no_evidence(body):
    verdict = check(function(OLD), function(body))
    assert verdict.outcome == "inconclusive"
    assert "the rewritten loops of f at k.c:" in verdict.message


def test_each_nest_must_run(compiler):
    steps = "for (int t = 0; t < 2; t++) { %s }"
    first = function(OLD + steps % OLD)
    assert check(first, function(marked(NEW) + steps % marked(NEW)), compiler)
    second = function(marked(NEW) + steps % marked(IDLE["guard"]))
    assert check(first, second, compiler).outcome == "inconclusive"


def test_branches_that_did_not_run_are_named(compiler, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("a.c").write_text(function(OLD))
    Path("b.c").write_text(function(f"{NEW}\nif ({NEVER} && x[0]) x[0] = 0;"))
    arguments = ["verify", "a.c", "b.c", "--compiler", compiler]
    assert CliRunner().invoke(cli, arguments).stdout.splitlines()[1:4] == [
        "  3 of 6 branches of the new code ran",
        f"    line 3: `{NEVER}` was never true",
        "    line 3: `x[0]` was never evaluated",
    ]
    answer = json.loads(CliRunner().invoke(cli, [*arguments, "--json"]).stdout)
    assert (answer["same"], answer["branches"], len(answer["unreached"])) == (True, 6, 3)
    assert answer["unreached"][0] == {
        "function": "f",
        "line": 3,
        "condition": NEVER,
        "outcome": True,
        "evaluated": True,
    }


AWKWARD = r"""
#include <assert.h>
#include <math.h>
#include <stdio.h>
struct bits { unsigned low : 3; }; struct opaque;
enum { TWO = 2 };
static int (*row(int (*rows)[2], int k))[2] { return k > 1 ? rows : rows + 1; }
static int old_style(a, b) int a; int b; { return a < b == b > a; }
int main(void) {
  static const int fixed = TWO > 1 ? 4 : 5;
  struct local { char pad[TWO > 1 ? 1 : 2]; } pad;
  struct bits bits = {5}; struct opaque *none = 0; void *label = &&end;
  int k = 0, rows[2][2] = {{1, 2}, {3, 4}}, sum = 0; double _Complex z = 1;
  sum += bits.low > -1; sum += 2 * (none == 0) + 4 * (0 != &k) + 8 * (-1 < 1u + k);
  sum += (unsigned long)&k > 9 && (sum & 1) == 1 || !(k++ < 0);
  if (sum) k > 0 ? sum++ : sum--; else sum = 0;
  sum += (struct bits){3}.low < k + 3; sum += k ?: 9; sum += z == 1; sum += 1e300 * k > k;
  do { if (k % 2) continue; else if (k == 4) break; sum += sizeof(k < 2); } while (++k < 9);
  for (;;) if (k-- < 2) break;
  switch (k) { case TWO > 1 ? 0 : 1: sum += 100; case 5 ... 7: sum += '<'; default: sum++; }
  assert(isnan(NAN) && k < 3);
#pragma omp parallel for collapse(2) reduction(+ : sum)
  for (int i = 0; i < (k < 1 ? 3 : 4); i++)
    for (int j = 0; j < 3; j++) sum += i < j;
  goto *label;
end: sum < 0 || printf("%d %d %d > %d\n", sum, fixed, (*row(rows, k))[0], old_style(1, 2));
  return sizeof pad - 1;
}
"""


def test_probes_leave_the_meaning_of_c_alone(compiler):
    printed = json.dumps(output_of(AWKWARD, "-w", compiler=compiler))
    constant = f"int printf(const char *, ...); int main(void) {{ printf({printed}); }}"
    verdict = check(constant, AWKWARD, compiler)
    assert verdict and not verdict.notes, verdict
    assert verdict.branches > 30


@pytest.mark.parametrize(
    "flags",
    [["-std=c89", "-pedantic-errors"], ["-std=gnu89", "-fshort-enums", "-ffast-math"]],
    ids=" ".join,
)
def test_the_driver_builds_under_the_users_flags(compiler, flags, tmp_path):
    (tmp_path / "first.h").write_text("enum step { ONE = 1 };\nstatic enum step step = ONE;\n")
    flags = [*flags, "-include", str(tmp_path / "first.h")]
    main = "int main(int argc, char **argv) { double x[2]; x[0] = x[1] = argc; f(2, x); return !argv; }"
    first, second = (function(body.replace("+= 1", "+= step")) + main for body in (OLD, NEW))
    verdict = check(first, second, compiler, flags)
    assert verdict and verdict.branches == 2, verdict


def test_code_that_probes_cannot_enter_is_still_compared():
    body = "{ int t[sizeof n > 2 ? 1 : 2] = {1}; x[0] += t[0]; }"
    verdict = check(function(body), function(body.replace("t[0]", "1")))
    assert verdict
    assert "does not build with probes" in verdict.notes[0]
    assert check(function(body), function(body.replace("t[0]", "2"))).outcome == "different"


def test_progress_goes_to_standard_error(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(progress, "QUIET_SECONDS", 0)
    Path("a.c").write_text(function(OLD))
    threads = threading.active_count()
    result = CliRunner().invoke(cli, ["verify", "a.c", "a.c", "--json"])
    assert json.loads(result.stdout)["same"]
    assert result.stderr.startswith("verify: ")
    assert threading.active_count() == threads
