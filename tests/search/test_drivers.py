"""Choosing and ranking loop orders."""

import pytest

import polyloop
from polyloop import limits

ARRAYS = "float A[300][300], B[300][300], C[300][300], V[300], T[300][300][300];"
MATMUL = "F(i) F(j) F(k) C[i][j] += A[i][k] * B[k][j];"


def read(body):
    loop = "#define F(x) for (int x = 1; x < 299; x++)"
    return polyloop.read("f.c", source=f"{loop}\n{ARRAYS}\nvoid f(void) {{ {body} }}").nest()


def choose(nest, model="smallest-stride", **options):
    return nest.optimize("interchange", model=model, options=options)


def table(costs, default=100):
    return lambda order: costs.get("".join(order.names), default)


def test_a_cost_reaches_an_order_that_no_improving_swap_leads_to():
    model = table({"ijk": 10, "kji": 1})
    assert choose(read(MATMUL), model).order == ["k", "j", "i"]
    assert choose(read(MATMUL), model, driver="pairwise").order == ["i", "j", "k"]


def test_a_small_gain_is_not_taken():
    kept = choose(read(MATMUL), table({"ikj": 97}))
    assert not kept.changed
    assert "from 100 to 97, a gain below min-gain=0.05" in kept.remarks[0].message
    assert choose(read(MATMUL), table({"ikj": 97}), min_gain=0).order == ["i", "k", "j"]


def test_of_equal_orders_the_nearest_is_taken():
    assert choose(read(MATMUL), table({"kji": 1, "jik": 1 + 1e-12})).order == ["j", "i", "k"]


def test_an_illegal_best_order_gets_a_witness():
    result = choose(read("F(i) F(j) A[j][i] = A[j + 1][i - 1];"))
    assert not result.changed
    assert [remark.name for remark in result.remarks] == ["Dependence"]
    assert "iteration (i=1, j=2) writes A[2][1]" in result.remarks[0].message


def test_every_innermost_loop_is_ordered():
    result = choose(
        read("F(t) { F(i) F(j) A[j][i] = B[j][i] + t; F(i) F(j) B[j][i] = A[j][i]; }"),
        table({"tji": 1}),
    )
    assert [r.message[:27] for r in result.remarks] == ["(t, i, j) becomes (t, j, i)"] * 2
    result.verify()


def test_what_distribution_costs_the_other_statements_counts():
    nest = read("F(i) { V[i] = 0; F(j) V[i] += A[j][i]; }")

    def model(order, alone=0):
        if len(order.names) == 2:
            return {"ij": 10, "ji": 5}["".join(order.names)]
        return alone * (order.footprint("i") < 10_000)

    assert choose(nest, model).order == ["j", "i"]
    assert not choose(nest, model, alone=6).changed


@pytest.mark.parametrize("model", ["locality", "llvm-16", "source-order"])
@pytest.mark.parametrize("body", ["F(i) V[i] = 1;", "F(i) F(j) ;", "F(i) F(j) A[i][j] = 1;"])
def test_every_nest_gets_a_remark(model, body):
    result = choose(read(body), model)
    assert (result.changed, len(result.remarks)) == (False, 1)


def test_bubbling_tries_pairs_as_llvm_does():
    seen = []

    def rule(pair):
        seen.append(("".join(pair.loops), pair.outer, pair.inner))
        return True

    assert choose(read(MATMUL), rule).order == ["k", "j", "i"]
    assert seen == [("ijk", "j", "k"), ("ikj", "i", "k"), ("kij", "i", "j")]


def test_a_rule_is_not_asked_about_an_illegal_swap():
    result = choose(read("F(i) F(j) A[j][i] = A[j + 1][i - 1];"), lambda pair: 1 / 0)
    assert [remark.name for remark in result.remarks] == ["Dependence"]


def test_swapping_back_leaves_the_code_alone():
    result = choose(read(MATMUL), lambda pair: pair.is_innermost)
    assert sum(remark.applied for remark in result.remarks) == 2
    assert not result.changed


def test_what_a_rule_sees():
    pairs = []
    nest = read("F(i) for (int j = 299; j > i; j--) A[i][j] += B[j][i] * A[i - 1][j];")
    choose(nest, lambda pair: pairs.append(pair))
    (pair,) = pairs
    assert (pair.order.names, pair.swapped.names) == (("i", "j"), ("j", "i"))
    assert [(a.array, a.write, a.in_place) for a in pair.operations] == [
        ("B", False, False),
        ("A", False, False),
        ("A", False, True),
        ("A", True, True),
    ]
    assert pair.operations[1].subscripts[0] == polyloop.Linear(-1, {"i": 1})
    assert pair.bounds["j"].last == polyloop.Linear(1, {"i": 1})
    assert [c.directions for c in pair.conflicts] == [({"i": "<", "j": "="},)]


def test_rank_shows_ties_and_puts_illegal_orders_last():
    nest = read("F(i) F(j) F(k) T[k][i][j] = T[k][i - 1][j + 1];")
    ranked = nest.rank(table({"jik": 0, "kij": 1, "ikj": 1}))
    assert [("".join(e.order), e.rank, e.cost) for e in ranked[:4]] == [
        ("ikj", 1, 1),
        ("kij", 1, 1),
        ("ijk", 3, 100),
        ("jik", None, 0),
    ]
    assert isinstance(ranked[3].refusal, polyloop.Illegal)


def test_rank_keeps_named_terms():
    best = read(MATMUL).rank(lambda order: {"a": 1, "b": order.names.index("k")})[0]
    assert (best.cost, best.terms) == (1, {"a": 1, "b": 0})


def test_rank_puts_first_what_rules_choose():
    ranked = read(MATMUL).rank(lambda pair: pair.inner == "k")
    assert ranked[0].order == ("k", "i", "j")
    assert [(entry.rank, entry.cost) for entry in ranked] == [(1, None), *[(2, None)] * 5]


def test_deep_nests(monkeypatch):
    monkeypatch.setattr(limits, "RANKED_DEPTH", 2)
    monkeypatch.setattr(limits, "REORDERED_DEPTH", 2)
    with pytest.raises(polyloop.Unknown, match="the limit is 2 loops"):
        read(MATMUL).rank()
    result = choose(read(MATMUL), table({"kji": 1, "ikj": 2}))
    assert result.order == ["i", "k", "j"]
    assert "only the 2 innermost loops" in result.remarks[1].message


def test_the_deepest_nest_that_is_modelled_is_reordered_within_its_budget():
    loops = "".join(f"for (int i{k} = 0; i{k} < n; i{k}++) " for k in range(limits.NEST_DEPTH))
    source = f"double A[300][300]; void f(int n) {{ {loops} A[i11][i10] += 1; }}"
    nest = polyloop.read("deep.c", source=source).nest().optimize()
    assert nest.order.index("i11") < nest.order.index("i10")
