"""Repeating the pass, the graph of orders, and the search for cycles."""

from xml.etree import ElementTree

import pytest

import polyloop
from polyloop.api.converge import unmarked
from polyloop.sketch.c import to_c
from polyloop.sketch.nests import counters
from polyloop.sketch.regular import generate, is_regular
from polyloop.sketch.shrinking import simplifications


def read(body, depth=3):
    loops = "".join(f"for (int {x} = 1; {x} < 30; {x}++) " for x in "ijklmn"[:depth])
    source = f"float A[32][32][32], V[32]; void f(void) {{ {loops} {body} }}"
    return polyloop.read("f.c", source=source).nest()


def always(pair):
    return True


def alphabetical(pair):
    return pair.inner < pair.outer


def test_a_cycle():
    result = polyloop.converge(read("A[i][j][k] = 1;"), always)
    assert not result.converges
    assert list(map("".join, result.runs)) == ["ijk", "kji", "ijk"]
    assert (len(result.cycles), result.runs_to_settle, result.ends_alike) == (3, None, False)
    assert result.graph.edges["i,j,k", "k,j,i"]["rules"] == ("always",)
    assert "endless under always: i,j,k -> k,j,i -> i,j,k" in str(result)


def test_all_starts_end_alike():
    result = polyloop.converge(read("A[i][j][k] = 1;"), alphabetical)
    assert (result.converges, len(result.runs)) == (True, 2)
    assert (result.cycles, result.runs_to_settle, result.ends_alike) == ([], 1, True)


def test_runs_to_settle_is_the_longest_way():
    def one_swap_a_run(pair):
        return pair.loops == pair.start and alphabetical(pair)

    assert polyloop.converge(read("A[i][j][k] = 1;"), one_swap_a_run).runs_to_settle == 3


def test_only_legal_orders_are_starts():
    result = polyloop.converge(read("A[k][i][j] = A[k][i - 1][j + 1];"), "source-order")
    assert set(result.graph) == {"i,j,k", "i,k,j", "k,i,j"}
    assert (result.runs_to_settle, result.ends_alike) == (0, False)


def test_a_cycle_of_another_statement_counts():
    inner = (
        "for (int {0} = 0; {0} < 9; {0}++) for (int {1} = 0; {1} < 9; {1}++) A[i][{0}][{1}] = 1;"
    )
    nest = read("{" + inner.format("j", "k") + inner.format("p", "q") + "}", depth=1)
    result = polyloop.converge(nest, lambda pair: pair.outer in "pq" and pair.loops == pair.start)
    assert not result.converges
    assert result.runs == [["i", "j", "k"]] * 3


def test_a_deep_nest_is_followed_but_not_explored():
    result = polyloop.converge(read("V[i] = 1;", depth=6), "source-order")
    assert result.converges
    assert "not explored: 6 loops have too many orders" in str(result)
    with pytest.raises(polyloop.Unknown):
        _ = result.graph


def test_the_drawing_has_every_order_and_escapes_names():
    result = polyloop.converge(read("A[i][j][k] = 1;"), lambda pair: True)
    texts = {element.text for element in ElementTree.fromstring(result.svg()).iter()}
    assert {*result.graph, "<lambda>"} <= texts


def test_generated_code_is_checked_in_spite_of_its_marks():
    once = read("A[k][j][i] = 1;").optimize("interchange", model=always)
    nest = polyloop.read("f.c", source=once.code()).nest()
    assert not nest.modelled
    assert list(map("".join, polyloop.converge(nest, always).runs)) == ["kji", "ijk", "kji"]


def test_the_search_shrinks_to_a_minimum():
    def likes_transposes(pair):
        return len({tuple(r.strides.values()) for r in pair.order.references}) > 1

    nest = polyloop.find_cycle(likes_transposes, seed=3)
    assert len(nest.loops) == 2
    assert [statement.text.count("[") for statement in nest.statements] in ([1], [2])
    assert not polyloop.converge(nest, likes_transposes).converges


def test_the_search_finds_nothing_under_a_strict_order():
    assert polyloop.find_cycle(alphabetical, nests=15) is None


def test_a_model_that_fails_in_the_search_is_shown_the_nest():
    with pytest.raises(polyloop.InputError, match=r"(?s)KeyError.*generated nest:.*void f"):
        polyloop.find_cycle(lambda pair: pair.bounds["z"])


def test_sketches_and_their_simplifications_are_modelled_and_stay_in_bounds():
    sketches = [generate(1, number, varied=True) for number in range(30)]
    sketches += [
        simpler for sketch in sketches[:3] for simpler in simplifications(sketch, element="float")
    ]
    sketches = list(filter(is_regular, sketches))
    assert len(sketches) > 60
    source = "".join(to_c(sketch, str(number)) for number, sketch in enumerate(sketches))
    nests = polyloop.read("f.c", ["-Werror=array-bounds"], source=source).nests()
    for sketch, nest in zip(sketches, nests, strict=True):
        assert nest.modelled
        assert not nest.assumptions or "n" in counters(sketch)


def test_a_cost_forgets_the_statements_that_were_distributed_away():
    source = """float A[128][24][104][104], C[24][104];
    void f(void) {
      for (int i = 2; i < 102; i++) for (int j = 2; j < i; j++) for (int k = 2; k < 22; k++) {
        A[k + j - 1][k][1][k - 2] = C[k][j] + C[k + 2][j - 1];
        for (int l = 2; l < 10; l++) A[k][l][j + 1][i + 2] = A[k][l][j + 1][i] + 1;
      }
    }"""
    once = polyloop.read("f.c", source=source).optimize("interchange")
    assert once.changed
    *new, original = unmarked(once.program()).optimize("interchange").nests
    assert original.changed and not any(nest.changed for nest in new)


@pytest.mark.parametrize("number", range(40))
def test_the_default_model_settles_in_one_run(number):
    """experiments/convergence/settling.py does the same on more nests."""
    nest = polyloop.read("f.c", source=to_c(generate(2, number, varied=True))).nest()
    result = polyloop.converge(nest)
    assert result.runs_to_settle in (0, 1)

    start = nest.permute(*result.graph.nodes[max(result.graph)]["order"])
    once = start.optimize("interchange")
    again = unmarked(polyloop.read("f.c", source=once.code())).nests()
    # Behind the guard, the last nest is the original.
    for part in again[:-1] if once.changed else again:
        assert not part.optimize("interchange").changed
