from itertools import pairwise, permutations

import pytest

SQUARES = "void f(int n, double A[n][n], double B[n][n], double C[n][n], double *x)"
IJ = "for (int i = 1; i < n - 1; i++) for (int j = 1; j < n - 1; j++)"
KINDS = {
    "stencil rows": (f"{IJ} B[i][j] = A[i-1][j] + A[i+1][j] + A[i][j-1] + A[i][j+1];", 1500),
    "stencil columns": (f"{IJ} B[j][i] = A[j-1][i] + A[j+1][i] + A[j][i-1] + A[j][i+1];", 900),
    "array and its transpose": (f"{IJ} B[i][j] = A[i][j] + A[j][i];", 300),
    "sliding window": (f"{IJ} B[i][j] = x[i + j];", 700),
    "diagonal": (f"{IJ} x[i] += A[j][j];", 700),
    "constant row length": (f"{IJ} x[1000 * j + i] = x[1000 * j + i + 500];", 400),
    "long steps down": (
        "for (int i = n - 1; i >= 0; i -= 3) for (int j = 0; j < n; j += 16) A[i][j] += x[j];",
        999,
    ),
    "halved subscripts": (f"{IJ} B[i][j] = A[i / 2][j / 2];", 600),
    "periodic subscript": (f"{IJ} B[i][j] = x[j % 64];", 600),
    "siblings that fit": (
        f"for (int t = 0; t < 9; t++) {{ {IJ} B[i][j] = A[i][j]; {IJ} A[i][j] = B[i][j]; }}",
        90,
    ),
    "siblings in a row": (
        """for (int i = 0; i < n; i++) {
             for (int j = 0; j < n; j++) x[i] += A[i][j];
             for (int j = 0; j < n; j++) B[i][j] = A[i][j] / x[i]; }""",
        700,
    ),
    "triangle": (
        """for (int i = 0; i < n; i++) for (int j = 0; j <= i; j++)
             for (int k = 0; k < n; k++) C[i][j] += A[i][k] * A[j][k];""",
        300,
    ),
    "imperfect pyramid": (
        """for (int i = 0; i < n; i++) for (int j = 0; j < i; j++) {
             for (int k = 0; k < j; k++) A[i][j] -= A[i][k] * A[j][k];
             A[i][j] /= A[j][j]; }""",
        500,
    ),
}


def assert_close(nest, machine, n, tolerance=0.15):
    found = nest.misses(sizes={"n": n}, machine=machine, simulate=True)
    assert found.predicted == pytest.approx(found.simulated, rel=tolerance)


@pytest.mark.parametrize("kind", KINDS)
def test_prediction_is_close_to_simulation(nest_of, machine, kind):
    body, n = KINDS[kind]
    assert_close(nest_of(f"{SQUARES} {{ {body} }}"), machine, n)


@pytest.mark.parametrize("loops", list(permutations("ijk")))
def test_every_order_of_a_product(matmul, machine, loops):
    assert_close(matmul.permute(*loops), machine, 210, tolerance=0.05)


def test_power_of_two_rows_conflict(matmul, machine):
    assert_close(matmul, machine, 128, tolerance=0.05)
    padded, exact = (matmul.misses(sizes={"n": n}, machine=machine).predicted for n in (130, 128))
    assert exact["L1"] > 5 * padded["L1"]


@pytest.mark.parametrize("passes", ["tile(i,j,k,24)", "permute(i,k,j),unroll-and-jam(i,4)"])
def test_transformed_schedules(matmul, machine, passes):
    assert_close(matmul.optimize(passes), machine, 250)


def test_fields_of_a_struct_share_lines(nest_of, machine):
    nest = nest_of("""struct P { float x, y, z, w; };
        void f(int n, struct P *p) { for (int i = 0; i < n; i++) p[i].x = p[i].y + p[i].z; }""")
    assert nest.misses(sizes={"n": 4000}, machine=machine).predicted["L1"] == pytest.approx(
        1000, abs=2
    )


def test_misses_rise_smoothly_through_a_capacity_and_are_called_uncertain(nest_of, machine):
    nest = nest_of("""void f(int n, double *x) {
        for (int t = 0; t < 100; t++) for (int i = 0; i < n; i++) x[i] += 1; }""")
    reports = {n: nest.misses(sizes={"n": n}, machine=machine) for n in range(3000, 6000, 64)}
    rates = [report.predicted["L1"] / (100 * n / 8) for n, report in reports.items()]
    assert (rates[0], rates[-1]) == pytest.approx((0.01, 1), rel=0.01)
    assert all(-0.001 < after - before < 0.2 for before, after in pairwise(rates))
    for rate, report in zip(rates, reports.values(), strict=True):
        assert "L1" in report.uncertain or not 0.02 < rate < 0.98
    assert not reports[3000].uncertain
    assert not reports[5944].uncertain


def test_a_subscript_from_data_is_called_uncertain(nest_of, machine):
    nest = nest_of("""void f(int n, int *row, double B[n][800]) {
        for (int i = 0; i < n; i++) for (int j = 0; j < 800; j++) B[row[i]][j] = 0; }""")
    found = nest.misses(sizes={"n": 500}, machine=machine)
    assert found.arrays["L1"]["B"] == 500 * 100
    assert "B is uncertain" in str(found)


def test_sizes_beyond_floating_point_precision(nest_of, machine):
    nest = nest_of("""void f(long n, double *x) {
        for (int t = 0; t < 3; t++) for (long i = 0; i < n; i++) x[i] += 1; }""")
    found = nest.misses(sizes={"n": 2**62}, machine=machine)
    assert found.predicted["L1"] == pytest.approx(3 * 2**59)


@pytest.mark.parametrize("n", [-3, 0])
def test_a_nest_that_does_not_run_has_no_misses(matmul, machine, n):
    found = matmul.misses(sizes={"n": n}, machine=machine, simulate=True)
    assert found.predicted == found.simulated == {"L1": 0, "L2": 0}
