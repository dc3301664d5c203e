import pytest

from polyloop.cost.order import orders


def view(nest, machine, **sizes):
    return max(orders(nest._model, machine, sizes), key=lambda order: order.iterations)


def test_what_a_cost_function_sees(nest_of, machine):
    nest = nest_of("""void f(int n, float A[n][64], double *x) {
        for (int i = 2; i < n; i++) for (int j = 30; j >= 0; j -= 2) A[i][2*j] = A[i-2][2*j] * x[i]; }""")
    order = view(nest, machine, n=102)
    assert [(x.name, x.trips, x.constant) for x in order.loops] == [
        ("i", 100, False),
        ("j", 16, True),
    ]
    assert (order.iterations, order.inner.name, order.sizes["n"].source) == (1600, "j", "--size")
    earlier, scale, target = order.references
    assert (earlier.write, target.write, scale.element_bytes) == (False, True, 8)
    assert earlier.coefficients == ({"i": 1, "j": 0}, {"i": 0, "j": -4})
    assert (earlier.offsets[0], earlier.strides) == (-2, {"i": 256, "j": -16})
    assert order.footprint("j") == 2 * 256 + 64
    assert (order.directions, order.vector_width, order.recurrence) == ({("<", "=")}, None, 0)

    swapped = view(nest.interchange("i", "j"), machine, n=102)
    assert (swapped.directions, swapped.vector_width, swapped.recurrence) == (
        {("=", "<")},
        2,
        (3 * 4 + 5) / 2,
    )


def test_a_triangular_loop_has_its_mean_trip_count(nest_of, machine):
    nest = nest_of("""void f(double A[400][400]) {
        for (int i = 0; i < 400; i++) for (int j = 0; j <= i; j++) A[i][j] = 0; }""")
    outer, inner = view(nest, machine).loops
    assert (outer.trips, outer.constant, inner.constant) == (400, True, False)
    assert inner.trips == pytest.approx(200.5, rel=0.01)


@pytest.mark.parametrize("rare", ["j == 0", "n < 5"])
def test_a_rare_first_statement_does_not_shorten_the_loop(nest_of, machine, rare):
    nest = nest_of(f"""void f(int n, double *x, double A[n][n]) {{
        for (int i = 0; i < n; i++) for (int j = 0; j < n; j++) {{
          if ({rare}) x[i] = 0;
          A[i][j] = 1; }} }}""")
    assert view(nest, machine, n=300).inner.trips == 300


def test_a_recurrence_follows_values_through_scalars(nest_of, machine):
    nest = nest_of("""void f(int n, double *x, double *y) {
        for (int i = 1; i < n; i++) { double t = y[i] / x[i - 1]; x[i] = t * t + y[i] / 3; } }""")
    order = view(nest, machine)
    assert (order.recurrence, order.operations) == (14 + 4, {"divide": 2, "float": 1})


def test_what_the_inner_loop_does_not_change_is_not_counted(nest_of, machine):
    nest = nest_of("""void f(int n, double a, double A[n][n], double *x) {
        for (int i = 0; i < n; i++) for (int j = 0; j < n; j++) A[i][j] *= a / x[i]; }""")
    assert view(nest, machine).operations == {"float": 1}
    assert view(nest.interchange("i", "j"), machine).operations == {"float": 1, "divide": 1}


def test_a_float_sum_vectorizes_only_if_it_may_be_reordered(nest_of, machine):
    source = (
        "float f(int n, float *x) { float s = 0; for (int i = 0; i < n; i++) s += x[i]; return s; }"
    )
    assert view(nest_of(source), machine).vector_width == 1
    assert view(nest_of(source, reassociate=True), machine).vector_width is None


def test_unrolled_copies_share_loads_and_stores(matmul, machine):
    def transfers(passes):
        order = view(matmul.optimize(passes), machine, n=64)
        return {(r.array, r.write): r.transfers for r in order.references}, order.recurrence

    rows = {("C", False): 4, ("A", False): 4, ("B", False): 1, ("C", True): 4}
    assert transfers("unroll-and-jam(i,4)") == (rows, 4)
    terms = {("C", False): 1, ("A", False): 4, ("B", False): 4, ("C", True): 1}
    assert transfers("permute(i,k,j),unroll-and-jam(k,4)") == (terms, 0)


def test_columns_miss_scattered_and_rows_streaming(nest_of, machine):
    nest = nest_of("""void f(int n, double A[n][n]) {
        for (int i = 0; i < n; i++) for (int j = 0; j < n; j++) A[i][j] = 0; }""")
    rows, columns = (view(x, machine, n=5000) for x in (nest, nest.interchange("i", "j")))
    assert rows.misses["L1"].streaming == pytest.approx(5000**2 / 8, rel=0.01)
    assert columns.misses["L1"].scattered == columns.tlb_misses[1] == pytest.approx(5000**2)


def test_a_short_loop_stays_short_when_it_is_skewed_and_tiled(nest_of, machine):
    nest = nest_of("""void f(int n, int m, double A[n][m]) {
        for (int i = 0; i < n; i++) for (int j = 0; j < m; j++) A[i][j] = 1; }""")
    tiled = nest.apply("skew(j,i,2),block(i,j,64,512)")
    assert view(tiled, machine, n=1000, m=2).inner.trips == pytest.approx(2, abs=0.5)
