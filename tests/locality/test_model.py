from itertools import permutations
from pathlib import Path

import pytest
from polyloop_models.locality import locality

import polyloop
from polyloop.cost.order import orders

TRAPS = sorted((Path(__file__).parent.parent / "traps").glob("*.c"))
LABELLED = [path for path in TRAPS if "profitable:" in path.read_text()]


def cycles(nest, machine, **sizes):
    """Without the margin for more code, which is no prediction of the memory or the core."""
    found = orders(nest._model, machine, sizes)
    return sum(sum(locality(order, code=False).values()) for order in found)


@pytest.mark.parametrize("path", LABELLED, ids=lambda path: path.stem)
def test_a_trap_is_interchanged_if_that_is_profitable(path, machine):
    nest = polyloop.read(path).nests("kernel")[0]
    moved = nest.optimize("interchange", machine=machine).order != nest.order
    assert moved == ("profitable: yes" in path.read_text())


@pytest.mark.parametrize(
    ("switch", "term"),
    [
        ("misses", "L1 misses"),
        ("tlb", "TLB misses"),
        ("recurrence", "recurrence"),
        ("overhead", "overhead"),
    ],
)
def test_a_switch_removes_its_term(matmul, machine, switch, term):
    (order,) = orders(matmul._model, machine, {"n": 3000})
    assert locality(order)[term] > 0
    assert term not in locality(order, **{switch: False})


def test_costs_do_not_depend_on_the_source_order(nest_of, machine):
    def costs(loops):
        nest = nest_of(f"""void f(int n, double C[n][n], double A[n][n]) {{
            {"".join(f"for (int {x} = 0; {x} < n; {x}++) " for x in loops)}
              if (j <= i) C[i][j] += A[i][k] * A[j][k]; }}""")
        return {entry.order: entry.cost for entry in nest.rank(sizes={"n": 300}, machine=machine)}

    first, *others = map(costs, permutations("ijk"))
    assert all(other == pytest.approx(first, rel=1e-9) for other in others)


def test_a_long_loop_goes_inside_a_very_short_one(nest_of, machine):
    nest = nest_of("""void f(int n, int m, double C[n][m], double A[n][n], double B[n][m]) {
        for (int i = 0; i < n; i++) for (int k = 0; k < n; k++)
          for (int j = 0; j < m; j++) C[i][j] += A[i][k] * B[k][j]; }""")
    assert nest.rank(sizes={"n": 300, "m": 300}, machine=machine)[0].order[-1] == "j"
    assert nest.rank(sizes={"n": 300, "m": 1}, machine=machine)[0].order[-1] != "j"


def test_tiling_pays_only_where_the_arrays_do_not_fit(matmul, machine):
    plain = matmul.permute("i", "k", "j")
    tiled = plain.optimize("tile(i,k,j,64)")
    assert cycles(tiled, machine, n=3000) < 0.8 * cycles(plain, machine, n=3000)
    assert cycles(tiled, machine, n=30) >= cycles(plain, machine, n=30)


def test_jamming_hides_latency_until_registers_run_out(matmul, machine):
    def jammed(factor):
        passes = f"unroll-and-jam(i,{factor}),unroll-and-jam(j,{factor})"
        return cycles(matmul.optimize(passes), machine, n=48)

    assert jammed(4) < cycles(matmul, machine, n=48) / 2
    assert jammed(6) < jammed(16)
