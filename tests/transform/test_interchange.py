import pytest
from snippets import nest_of, program_of

import polyloop

SQUARE = "for (int i = 1; i < n; i++)\nfor (int j = 1; j < m; j++)\n"


@pytest.mark.parametrize(
    ("body", "order"),
    [
        ("Y[j][i] = X[j][i];", ["j", "i"]),
        ("X[i - 1][j] = X[i][j] + 1;", ["i", "j"]),
        ("X[j][i] = X[j][i] + 1;", ["j", "i"]),
    ],
)
def test_symbolic_bounds_over_fixed_arrays(body, order):
    program = program_of(SQUARE + body, head="float X[128][128], Y[128][128];\n")
    for passes in ("interchange", None):
        assert [name for name in program.optimize(passes).nests[0].order if name in "ij"] == order


def test_a_refusal_carries_a_witness():
    with pytest.raises(polyloop.Illegal) as refusal:
        nest_of(SQUARE + "A[j][i] += A[j + 1][i - 1];").interchange("i", "j")
    assert str(refusal.value).splitlines() == [
        "kernel.c:3:1: cannot interchange i and j: a dependence on A would be reversed",
        "    5 | A[j][i] += A[j + 1][i - 1];",
        "  with m=3, n=3, iteration (i=1, j=2) writes A[2][1], and iteration (i=2, j=1) reads it later",
        "  direction (<, >) would become (>, <)",
        "  help: skewing j by i, with skew(j,i,1), keeps this dependence in order",
    ]
    assert refusal.value.witness.cell == "A[2][1]"


def test_a_floating_point_sum_needs_permission():
    arguments = SQUARE + "s += A[j][i];\nreturn s;", "float f(int n, int m, float s)"
    with pytest.raises(polyloop.Illegal, match="--reassociate"):
        nest_of(*arguments).interchange("i", "j")
    assert nest_of(*arguments, reassociate=True).interchange("i", "j").verify()


@pytest.mark.parametrize(
    "body",
    [
        "{ s += A[j][i]; B[j][i] = s; }",
        "s = A[j][i] - s;",
        "s = (unsigned char)(s + A[j][i]) + s;",
        "s = s * 2 + A[j][i];",
        "if (s < 900) s += A[j][i];",
    ],
)
def test_what_only_looks_like_a_reduction_keeps_its_order(body):
    with pytest.raises(polyloop.Illegal):
        nest_of(SQUARE + body + "\nreturn s;", "unsigned f(int n, int m, unsigned s)").interchange(
            "i", "j"
        )


def test_a_statement_that_cannot_be_distributed_joins_the_inner_loop():
    body = "for (int i = 0; i < n; i++) { for (int j = 0; j < i; j++) V[i] -= A[j][i] * V[j]; V[i] *= 3; }"
    swapped = nest_of(body).interchange("i", "j")
    assert swapped.order == ["j", "i"]
    assert swapped.verify()


def test_a_line_picks_one_of_two_loops_with_a_name():
    inner = "for (int j = 0; j < m; j++) {}[j][i] += 1;\n"
    nest = nest_of("for (int i = 0; i < n; i++) {\n" + inner.format("A") + inner.format("B") + "}")
    assert [loop.loop for loop in nest.interchange("i", "j@5").parallelism()] == [
        "i",
        "j",
        "j",
        "i",
    ]
    with pytest.raises(polyloop.InputError, match="no loop is named j@9"):
        nest.interchange("i", "j@9")


def test_loops_inside_one_another_get_different_names():
    nest = nest_of(
        "for (int i = 0; i < n; i++) { int c = i; for (int i = 0; i < m; i++) A[i][c] += 1; }"
    )
    assert nest.loops == ["i", "i_1"]
    assert nest.interchange("i", "i_1").verify()


@pytest.mark.parametrize(
    "code",
    [
        "if (i < 0 && V[i]) { W[0] = 3; continue; } for (int j = 0; j < m; j++) A[j][i] += 1;",
        "unsigned t = V[i]; if (i < 0 && V[i]) t = 3; for (int j = 0; j < m; j++) A[j][i] += t;",
        "unsigned t = V[i]; W[i] = i < 0 ? t : 1; for (int j = 0; j < m; j++) A[j][i] += t;",
        "unsigned t; if (i < 0 && V[i]) t = V[i]; for (int j = 0; j < m; j++) A[j][i] += 1;",
    ],
)
def test_a_variable_stays_declared_in_code_that_never_runs(code):
    nest = nest_of(f"for (int i = 0; i < n; i++) {{ {code} }}")
    assert nest.interchange("i", "j").verify()
