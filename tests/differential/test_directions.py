"""Dependences equal those found by running every iteration of a generated nest in Python."""

from collections import defaultdict
from dataclasses import dataclass
from itertools import combinations, count

import islpy as isl
from hypothesis import example, given, settings
from hypothesis import strategies as st
from running import examples

import polyloop

NAMES = "ijk"


@dataclass
class Statement:
    cells: list
    condition: str | None
    name: str = ""


@dataclass
class Loop:
    counter: str
    low: str
    high: str
    step: int
    body: list


def affine(counters):
    forms = [
        "{a} + {c}",
        "{a}",
        "{a} - {b}",
        "{a} + {b}",
        "2 * {a} + {c}",
        "{c}",
        "div({a} - 2, 2)",
        "rem({a} - 1, 3)",
    ]
    pick = st.sampled_from(counters or ["1"])
    return st.builds(
        lambda form, a, b, c: form.format(a=a, b=b, c=c),
        st.sampled_from(forms),
        pick,
        pick,
        st.integers(-1, 2),
    )


def statements(counters):
    cell = st.tuples(st.just("A"), affine(counters), affine(counters)) | st.tuples(
        st.just("V"), affine(counters)
    )
    condition = (
        st.none() | st.none() | st.builds("{} <= {}".format, affine(counters), affine(counters))
    )
    return st.builds(Statement, st.lists(cell, min_size=2, max_size=3), condition)


@st.composite
def loops(draw, counters=()):
    counter, outer = NAMES[len(counters)], counters[-1] if counters else "0"
    inner = (*counters, counter)
    low = draw(st.sampled_from(["0", "1", "-1", outer]))
    high = draw(st.sampled_from(["n", "3", f"{outer} + 2", f"min(n, {outer} + 1)"]))
    part = statements(list(inner)) | loops(inner) if len(inner) < 3 else statements(list(inner))
    return Loop(
        counter,
        low,
        high,
        draw(st.sampled_from([1, 1, 2, -1, -2])),
        draw(st.lists(part, min_size=1, max_size=2)),
    )


def as_c(node):
    if isinstance(node, Statement):
        target, *read = (
            name + "".join(f"[{index} + 30]" for index in indices) for name, *indices in node.cells
        )
        return (
            f"{f'if ({node.condition}) ' if node.condition else ''}{target} = {' + '.join(read)};\n"
        )
    v, body = node.counter, "".join(map(as_c, node.body))
    if node.step > 0:
        return f"for (int {v} = {node.low}; {v} <= {node.high}; {v} += {node.step}) {{\n{body}}}\n"
    return f"for (int {v} = {node.high}; {v} >= {node.low}; {v} -= {-node.step}) {{\n{body}}}\n"


def run(node, values, around=()):
    """Each instance in order: its statement, its loops with their counters, and its cells."""

    def value(text):
        return eval(
            text, {"div": lambda a, b: int(a / b), "rem": lambda a, b: a - b * int(a / b)}, values
        )

    if isinstance(node, Statement):
        if node.condition is None or value(node.condition):
            yield node, around, [(name, *map(value, indices)) for name, *indices in node.cells]
        return
    low, high = value(node.low), value(node.high)
    for at in range(low, high + 1, node.step) if node.step > 0 else range(high, low - 1, node.step):
        for child in node.body:
            yield from run(child, {**values, node.counter: at}, (*around, (node, at)))


def enumerated(loop, n, value_based):
    touches = defaultdict(list)
    for time, (statement, around, cells) in enumerate(run(loop, {"n": n})):
        for cell, write in [*((cell, False) for cell in cells[1:]), (cells[0], True)]:
            touches[cell].append((time, statement, around, write))
    pairs = defaultdict(set)
    for cell, found in touches.items():
        for (a, first), (b, second) in combinations(enumerate(found), 2):
            hidden = value_based and any(touch[3] for touch in found[a + 1 : b])
            if first[0] != second[0] and (first[3] or second[3]) and not hidden:
                kind = "anti" if not first[3] else "output" if second[3] else "flow"
                common = [(x, y) for x, y in zip(first[2], second[2], strict=False) if x[0] is y[0]]
                distance = tuple((y[1] - x[1]) * (1 if x[0].step > 0 else -1) for x, y in common)
                ends = (tuple(at for _, at in touch[2]) for touch in (first, second))
                pairs[kind, cell[0], first[1].name, second[1].name].add((*ends, distance))
    return pairs


def points(relation):
    found, split = set(), relation.dim(isl.dim_type.in_)

    def add(point):
        size = split + relation.dim(isl.dim_type.out)
        values = tuple(
            point.get_coordinate_val(isl.dim_type.set, at).to_python() for at in range(size)
        )
        found.add((values[:split], values[split:]))

    relation.wrap().foreach_point(add)
    return found


def name_statements(node, by_line, lines):
    if isinstance(node, Statement):
        node.name = by_line.get(next(lines), "never runs")
        return
    next(lines)
    for child in node.body:
        name_statements(child, by_line, lines)
    next(lines)


REMAINDERS = Loop(
    "k", "j", "j + 2", 2, [Statement([("V", "rem(k - 1, 3)"), ("A", "i", "j")], None)]
)


@settings(max_examples=examples(120))
@given(loops(), st.integers(0, 4), st.booleans())
@example(Loop("i", "0", "n", 1, [Loop("j", "0", "3", -2, [REMAINDERS])]), 4, True)
def test_dependences_equal_enumeration(loop, n, value_based):
    source = f"""#define div(a, b) ((a) / (b))
#define rem(a, b) ((a) % (b))
#define min(a, b) ((a) < (b) ? (a) : (b))
#define n {n}
int A[99][99], V[99];
void f(void) {{
{as_c(loop)}}}"""
    nest = polyloop.read("generated.c", source=source).nest()
    name_statements(loop, {s.line: s.name for s in nest.statements}, count(7))
    expected = enumerated(loop, n, value_based)
    found = {(d.kind, d.array, d.source, d.sink): d for d in nest.dependences(value_based)}
    assert found.keys() == expected.keys()
    for key, dependence in found.items():
        distances = {distance for _, _, distance in expected[key]}
        signs = {
            tuple("<" if d > 0 else ">" if d < 0 else "=" for d in vector) for vector in distances
        }
        assert dependence.exact
        assert sorted(dependence.directions) == sorted(signs)
        assert dependence.distance == (distances.pop() if len(distances) == 1 else None)
        assert points(dependence.relation) == {pair[:2] for pair in expected[key]}


def test_symbolic_directions_are_the_union_over_all_sizes():
    loop = Loop(
        "i",
        "0",
        "n",
        1,
        [
            Loop(
                "j",
                "i",
                "n",
                1,
                [Statement([("A", "j", "i"), ("A", "i + 1", "j - 3")], None, "S0")],
            )
        ],
    )
    nest = polyloop.read(
        "generated.c", source=f"int A[99][99];\nvoid f(int n) {{\n{as_c(loop)}}}"
    ).nest()
    expected = defaultdict(set)
    for n in range(9):
        for key, pairs in enumerated(loop, n, value_based=False).items():
            expected[key[0]] |= {
                tuple("<" if d > 0 else ">" if d < 0 else "=" for d in p[2]) for p in pairs
            }
    assert expected
    assert {d.kind: set(d.directions) for d in nest.dependences()} == expected
