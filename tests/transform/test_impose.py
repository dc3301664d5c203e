"""Schedules that users write for isl."""

import islpy as isl
import pytest
from forms import NESTS, all_compute_the_same
from snippets import nest_of, program_of

import polyloop

PRODUCT = NESTS["product"]


@pytest.mark.parametrize(
    "body, times, order",
    [
        (PRODUCT, "{ S0[i, j, k] -> [i, k, j] }", "i k j"),
        (PRODUCT, "{ S0[i, j, k] -> [k] }", "k i j"),
        (PRODUCT, "{ S0[i, j, k] -> [-j, i, k] }", "j i k"),
        (PRODUCT, "[n] -> { S0[i, j, k] -> [n - i, j, k] }", "i j k"),
        (PRODUCT, "{ S0[i, j, k] -> [floor(i / 4), floor(j / 8), k, i mod 4, j mod 8] }", "i_tile j_tile k i j"),
        (PRODUCT, "{ S0[i, j, k] -> [0, i, j, k] : i < 5; S0[i, j, k] -> [1, k, j, i] : i >= 5 }", "i j k"),
        (PRODUCT, "{ S0[i, j, k] -> [i mod 2, i, j, k] }", "i wave j k"),
        (NESTS["stencil"], "{ S0[i, j] -> [2 i + j, i] }", "j i"),
        (NESTS["two loops"], "{ S0[t, i] -> [t, i, 0]; S1[t, i] -> [t, i + 1, 1] }", "t i"),
        (NESTS["two statements"], "{ S0[i, j] -> [j, i, 0]; S1[i, j] -> [j, i, 1]; S2[i, j] -> [j, i, 2] }", "j i"),
    ],
)  # fmt: skip
def test_a_legal_schedule_is_taken(body, times, order):
    nest = nest_of(body)
    result = nest.with_schedule(times)
    assert " ".join(result.order) == order and result.cost() > 0
    assert nest.with_schedule(isl.UnionMap(times)).code() == result.code()
    assert program_of(body).optimize(result.recipe).code == result.code()
    all_compute_the_same(nest, [result])


def test_tiles_cost_what_those_of_block_do():
    nest, sizes = nest_of(PRODUCT), {"n": 38, "m": 38}
    own = nest.with_schedule("{ S0[i, j, k] -> [floor(i / 8), floor(j / 8), i, j, k] }")
    assert own.cost(sizes=sizes) == pytest.approx(nest.apply("block(i,j,8,8)").cost(sizes=sizes))


@pytest.mark.parametrize("name", ["product", "stencil", "two loops"])
def test_a_nest_takes_the_schedule_tree_of_another_form(name):
    nest = nest_of(NESTS[name])
    forms = [one for one in nest.sample(4, seed=5) if "pack" not in one.recipe]
    all_compute_the_same(nest, [nest.with_schedule(one.schedule) for one in [nest, *forms]])


@pytest.mark.parametrize(
    "body, times, kind, words",
    [
        (NESTS["stencil"], "{ S0[i, j] -> [j, i] }", "flow", "would be reversed"),
        (PRODUCT, "{ S0[i, j, k] -> [i, j, k] : k != 3 }", "dropped", r"k=3\) of S0 would never run"),
        (PRODUCT, "{ S0[i, j, k] -> [i, j, k, c] : 0 <= c <= 1 }", "repeated", "would run too often"),
        (PRODUCT, "[n] -> { S0[i, j, k] -> [i, j, k] : n > 2 }", "dropped", "n=2"),
        (NESTS["two loops"], "{ S0[t, i] -> [t, i] }", "dropped", "of S1 would never run"),
        (PRODUCT, "{ }", "dropped", "never run"),
    ],
)  # fmt: skip
def test_an_illegal_schedule_is_refused_with_a_witness(body, times, kind, words):
    with pytest.raises(polyloop.Illegal, match=words) as refusal:
        nest_of(body).with_schedule(times)
    assert refusal.value.witness.kind == kind


@pytest.mark.parametrize(
    "times, words",
    [
        ("{ S0[i, j] -> ", "isl cannot read"),
        ("{ T[i, j] -> [i, j] }", r"there are S0\[i, j\]"),
        ("{ S0[i] -> [i] }", r"there are S0\[i, j\]"),
        ("[q] -> { S0[i, j] -> [i + q, j] }", "no parameter named q"),
    ],
)
def test_a_mistake_is_named(times, words):
    with pytest.raises(polyloop.InputError, match=words):
        nest_of(NESTS["stencil"]).with_schedule(times)


def test_a_schedule_that_holds_for_one_value_of_a_macro_is_guarded():
    body = "for (int i = 0; i < N; i++) for (int j = 0; j < m; j++) A[j][i] += i;"
    nest = nest_of(body, head="#ifndef N\n#define N 8\n#endif\nunsigned A[40][40];\n")
    result = nest.with_schedule("{ S0[i, j] -> [j, i] : i < 8 }")
    assert "N == 8" in result.to_c().replace("(N)", "N")


def test_a_loop_that_only_data_ends_is_refused():
    nest = nest_of("for (int i = 0; V[i]; i++) W[i] = 1;")
    with pytest.raises(polyloop.Unknown, match="only a test on data"):
        nest.with_schedule(nest.schedule)
