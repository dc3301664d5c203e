import islpy as isl
import pytest

from polyloop import Unknown
from polyloop.locality.formulas import count, symbol

n, m = symbol("n"), symbol("m")


@pytest.mark.parametrize(
    "constraints",
    [
        "[i, j]: 0 <= i < n and 2 <= j <= m",
        "[i, j, k]: 0 <= i <= j <= k < n",
        "[i, j]: 0 <= i < n and i <= j < m",
        "[i, j]: 0 <= i < m and i <= j < n",
        "[i, j]: 0 <= i < n and 0 <= j < n and i != j",
        "[i, j]: 0 <= i < n and 0 <= j < n and i - 2 <= j <= i + 2",
        "[i, j]: 0 <= i < n and j = i + 1",
    ],
)
def test_a_count_equals_enumeration_around_the_typical_sizes(constraints):
    formula = count(isl.Set(f"[n, m] -> {{ {constraints} }}"), {"n": 10, "m": 20})
    for a, b in [(10, 20), (7, 12), (13, 15)]:
        points = isl.Set(f"{{ {constraints} }}".replace("< n", f"< {a}").replace(" m", f" {b}"))
        assert formula.subs({n: a, m: b}) == points.count_val().to_python()


def test_formulas_of_a_product(matmul, machine):
    nest = matmul.permute("i", "k", "j")
    found = nest.misses(sizes={"n": 400}, machine=machine).formulas()
    assert found.footprints == {"i": 24 * n**2, "k": 8 * n**2 + 16 * n, "j": 16 * n + 64}
    for size in (40, 120, 400):
        simulated = nest.misses(sizes={"n": size}, machine=machine, simulate=True).simulated
        for level, formula in found.misses.items():
            assert float(formula.subs(n, size)) == pytest.approx(simulated[level], rel=0.02)


def test_a_tiled_nest_has_no_formulas(matmul):
    with pytest.raises(Unknown, match="tiled"):
        matmul.optimize("tile(i,j,32)").misses().formulas()


def test_the_best_order_lasts_until_a_footprint_outgrows_a_cache(nest_of, machine):
    """Walking down columns keeps many sums in flight, which pays while a column stays cached."""
    nest = nest_of("""void f(int n, int m, double *sum, double X[n][m]) {
        for (int i = 0; i < n; i++) for (int j = 0; j < m; j++) sum[i] += X[i][j]; }""")
    small, large = nest.misses(sizes={"n": 400, "m": 70}, machine=machine).regimes(["n"])
    assert str(small) == "j i is best while 72·n ≤ 32 KiB (L1)"
    assert str(large) == "i j is best up to n=3200"
