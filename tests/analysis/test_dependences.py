import islpy as isl
import pytest
import sympy
from snippets import directions, nest_of

import polyloop

SQUARE = "for (int i = 1; i < n; i++) for (int j = 1; j < m; j++) "


def test_directions_compare_counter_values_and_not_iteration_numbers():
    nest = nest_of("for (int i = 0; i < n; i++) for (int j = i; j < n; j++) V[j] = 1;")
    assert directions(nest) == {("output", "V"): {"<="}}


def test_a_loop_that_counts_down_has_its_counter_negated():
    (found,) = nest_of("for (int i = n; i > 0; i -= 2) V[i] = V[i + 4];").dependences()
    assert (found.kind, found.directions, found.distance) == ("flow", (("<",),), (4,))


def test_a_may_write_hides_no_earlier_write():
    nest = nest_of("for (int i = 0; i < n; i++) { V[0] = 1; if (W[i]) V[0] = 2; A[0][i] = V[0]; }")
    flows = {(d.source, d.exact) for d in nest.dependences(value_based=True) if d.kind == "flow"}
    assert flows == {("S0", False), ("S1", False)}


def test_an_indirect_subscript_is_marked_and_spares_the_other_subscripts():
    nest = nest_of(SQUARE + "A[i][V[j]] += 1;")
    assert directions(nest)["flow", "A"] == {"=<"}
    assert not any(d.exact for d in nest.dependences())


def test_the_relation_reads_back_whatever_the_names():
    nest = nest_of("for (int mod = 1; mod < max; mod++) V[mod] = V[mod - 1];", "void f(int max)")
    (found,) = nest.dependences()
    assert isl.Map(str(found.relation)) == found.relation


def test_the_graph_has_statements_as_nodes():
    graph = nest_of(
        "for (int i = 1; i < n; i++) { V[i] = W[i - 1]; W[i] = V[i]; }"
    ).dependence_graph()
    assert {(a, b, d["distance"]) for a, b, d in graph.edges(data=True)} == {
        ("S0", "S1", (0,)),
        ("S1", "S0", (1,)),
    }


@pytest.mark.parametrize(
    ("body", "parallel", "vectorizable", "width", "reductions"),
    [
        ("V[i] = W[i];", True, True, None, {}),
        ("V[i + 1] = V[i];", False, False, 1, {}),
        ("V[i + 4] = V[i];", False, True, 4, {}),
        ("V[i] = V[i + 1];", False, True, None, {}),
        ("{ V[i + 1] = 1; W[i] = V[i]; }", False, True, None, {}),
        ("{ W[i] = V[i]; V[i + 1] = 1; }", False, False, 1, {}),
        ("{ t = V[i]; W[i] = t * t; }", True, True, None, {}),
        ("t += V[i];", False, True, None, {"t": "+"}),
        ("t = V[i] > t ? V[i] : t;", False, True, None, {"t": "max"}),
        ("x += V[i];", False, False, None, {"x": "+"}),
        ("t = t * 3 + V[i];", False, False, 1, {}),
        ("{ t += V[i]; W[i] = t; }", False, False, 1, {}),
        ("W[V[i]] += 1;", False, False, 1, {}),
    ],
)
def test_what_a_loop_allows(body, parallel, vectorizable, width, reductions):
    (loop,) = nest_of(
        f"for (int i = 0; i < n; i++) {body}", "void f(int n, unsigned t, float x)"
    ).parallelism()
    assert (loop.parallel, loop.vectorizable, loop.width) == (parallel, vectorizable, width)
    assert width == 1 or loop.reductions == reductions


@pytest.mark.parametrize(
    ("header", "count"),
    [
        ("int j = 0; j < m; j++", lambda i, m: len(range(m))),
        ("int j = i; j <= m; j += 3", lambda i, m: len(range(i, m + 1, 3))),
        ("int j = m / 2; j > i; j--", lambda i, m: len(range(int(m / 2), i, -1))),
        ("int j = 0; j < (i < m ? i : m); j++", lambda i, m: len(range(min(i, m)))),
    ],
)
def test_trip_counts(header, count):
    trips = (
        nest_of(f"for (int i = 9; i >= 0; i--) for ({header}) V[0] += 1;").trip_counts()[1].trips
    )
    i, m = sympy.symbols("i m", integer=True)
    for values in [(a, b) for a in range(10) for b in range(-3, 25)]:
        assert trips.subs({i: values[0], m: values[1]}) == count(*values), values


def test_a_nest_from_isl_text():
    nest = polyloop.from_isl(
        "[n] -> { S[i, j] : 0 < i, j < n }",
        reads="{ S[i, j] -> A[i - 1, j + 1] }",
        writes="{ S[i, j] -> A[i, j] }",
    )
    assert [(d.kind, d.distance) for d in nest.dependences()] == [("flow", (1, -1))]
    with pytest.raises(polyloop.Illegal):
        nest.interchange("i", "j")
    assert nest.skew("j", "i").interchange("i", "j").order == ["j", "i"]
    assert [entry.order for entry in nest.rank() if entry.legal] == [("i", "j")]
    with pytest.raises(polyloop.InputError, match="no code"):
        nest.to_c()


def test_a_nest_from_isl_text_follows_the_given_schedule():
    nest = polyloop.from_isl(
        "{ S[i] : 0 <= i < 9; T[i] : 0 <= i < 9 }",
        "{ T[i] -> A[i] }",
        "{ S[i] -> A[i] }",
        "{ T[i] -> [i, 0]; S[i] -> [i, 1] }",
    )
    assert [(d.kind, d.source, d.directions) for d in nest.dependences()] == [
        ("anti", "T", (("=",),))
    ]


@pytest.mark.parametrize(
    "arguments",
    [
        ("{ S[i",),
        ("{ S[i] }", "{ T[i] -> A[i] }"),
        ("{ S[i, j] : 0 <= i, j < 3 }", "{}", "{}", "{ S[i, j] -> [i] }"),
    ],
)
def test_bad_isl_text_is_named(arguments):
    with pytest.raises(polyloop.InputError):
        polyloop.from_isl(*arguments)


def test_an_answer_does_not_rest_on_isl_merging_pieces(monkeypatch):
    """isl has internal errors there, on about one generated nest in several thousand."""

    def fail(_):
        raise isl.Error("original tableau does not correspond to original basic map")

    body = (
        "for (int i = 1; i < n; i++) for (int j = 0; j < m; j++) if (j != 2) A[j][i] = A[j][i - 1];"
    )
    for kind in (isl.Set, isl.Map, isl.PwAff):
        monkeypatch.setattr(kind, "coalesce", fail)
    nest = nest_of(body)
    assert directions(nest) == directions(nest, value_based=True) == {("flow", "A"): {"<="}}
    assert nest.interchange("i", "j").verify()


@pytest.mark.parametrize(
    ("body", "is_parallel"),
    [
        ("V[i / 2] = i;", False),
        ("V[0] = i;", False),
        ("{ V[i / 2] = i; W[i] = V[i / 2]; }", False),
        ("{ V[i % 2] = i; W[i] = V[i % 2]; }", False),
        ("for (int j = i; j < m; j++) { V[j] = i; A[i][j] = V[j]; }", False),
        ("for (int j = 0; j < m; j++) { V[j] = i; A[i][j] = V[j]; }", True),
    ],
)
def test_an_array_is_private_only_if_the_last_iteration_leaves_all_of_it(body, is_parallel):
    outer = nest_of(f"for (int i = 0; i < n; i++) {body}").parallelism()[0]
    assert (outer.parallel, list(outer.private)) == (is_parallel, ["V"] if is_parallel else [])
