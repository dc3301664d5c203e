"""Calls into other files, by what their bodies read and write."""

import json
import pickle

import pytest
from click.testing import CliRunner
from snippets import directions

import polyloop
from polyloop.cli.main import cli

LIBRARY = """#include <stdio.h>
static double weight = 2;
int count;
void axpy(int n, double a, const double *x, double *y) { for (int i = 0; i < n; i++) y[i] += a * x[i]; }
double scale(double x) { return weight * x; }
double both(double x) { return scale(x) + scale(-x); }
double counted(double x) { count++; return x; }
double next(double *seed) { *seed = *seed * 3 + 1; return *seed; }
void bump(int *at) { ++*at; }
void say(double x) { printf("%f", x); }
double twice(int n) { return n ? 2 * twice(n - 1) : 1; }
"""
HEAD = """void axpy(int, double, const double *, double *), say(double), bump(int *);
double scale(double), both(double), counted(double), next(double *), twice(int);
double A[50][50], B[50][50], V[99];
"""


@pytest.fixture
def linked(tmp_path):
    def read(body, head="", **options):
        (tmp_path / "lib.c").write_text(LIBRARY)
        (tmp_path / "use.c").write_text(f"{HEAD}{head}\nvoid f(int n) {{\n{body}\n}}\n")
        return polyloop.read(tmp_path / "use.c", others=[tmp_path / "lib.c"], **options)

    return read


def carried(nest):
    return {key: found for key, found in directions(nest).items() if found != {"="}}


EVERY_KIND = ("flow", "anti", "output")


@pytest.mark.parametrize(
    ("statement", "head", "expected"),
    [
        ("axpy(50, 2, A[i], B[i]);", "", []),
        ("axpy(50, 2, B[i], B[i + 1]);", "", [("flow", "B")]),
        ("axpy(2, 2, A[i], V + 2 * i);", "", []),
        ("axpy(3, 2, A[i], V + 2 * i);", "", [(kind, "V") for kind in EVERY_KIND]),
        ("V[i] = both(V[i]);", "", []),
        ("V[i] = counted(1);", "", [(kind, "count") for kind in EVERY_KIND]),
        ("V[i] = counted(1) + count;", "extern int count;", [(k, "count") for k in EVERY_KIND]),
        ("V[i] = next(&s);", "", [(kind, "s") for kind in EVERY_KIND]),
        ("{ double own = i; V[i] = next(&own); }", "", []),
    ],
)
def test_a_call_touches_what_its_body_does(linked, statement, head, expected):
    nest = linked(f"double s = 1; for (int i = 0; i < n; i++) {statement}", head).nest("f")
    assert carried(nest) == {key: {"<"} for key in expected}


@pytest.mark.parametrize(
    ("body", "head"),
    [
        ("int k = 0; for (int i = 0; i < n; i++) { V[k + i] = 1; bump(&k); }", ""),
        ("for (int i = 0; i < n; i++) { V[count + i] = 1; counted(1); }", "extern int count;"),
    ],
)
def test_what_a_callee_changes_is_no_parameter(linked, body, head):
    assert ("output", "V") in carried(linked(body, head).nest("f"))


@pytest.mark.parametrize("call", ["say(V[i])", "V[i] = twice(i)"])
def test_output_and_recursion_have_no_summary(linked, call):
    assert "effects are not known" in linked(f"for (int i = 0; i < n; i++) {call};").nest().reason


COLUMNS = "for (int j = 0; j < 50; j++)\nfor (int i = 0; i < 50; i++) A[i][j] = scale(B[i][j]);"


def test_only_the_whole_program_is_rewritten(linked):
    kept = linked(COLUMNS).optimize("interchange")
    assert not kept.changed and "--whole-program" in kept.nests[0].remarks[0].message
    with pytest.raises(polyloop.Unknown, match="--whole-program"):
        linked(COLUMNS).nest().interchange("j", "i")
    nest = linked(COLUMNS, whole_program=True).nest().interchange("j", "i")
    assert pickle.loads(pickle.dumps(nest)).order == ["i", "j"]


def test_the_command_says_what_it_relies_on(linked, tmp_path):
    linked("for (int i = 0; i < n; i++) axpy(50, 2, A[i], B[i]);")
    files = [str(tmp_path / name) for name in ("use.c", "lib.c")]
    text = CliRunner().invoke(cli, ["deps", *files]).stdout
    assert f"`axpy` in {files[1]}" in text and "  axpy(50, 2, A[i], B[i])" in text
    alone = CliRunner().invoke(cli, ["loops", files[0], "--json"]).stdout
    assert not json.loads(alone)["nests"][0]["modelled"]


def test_a_pointer_may_lead_to_a_global_of_the_other_file(linked):
    loop = "for (int i = 0; i < n; i++) { V[i] = *p; (void)counted(i); }"
    for kind, may_meet in ("int", True), ("float", False):
        nest = linked(loop, f"{kind} *p;").nest("f")
        assert any(own.source != own.sink for own in nest.dependences()) == may_meet
