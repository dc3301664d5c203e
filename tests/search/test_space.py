"""Moves, samples and recipes."""

import pickle
import re
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from itertools import islice
from multiprocessing import get_context
from pathlib import Path

import pytest
from forms import NESTS, SQUARE, all_compute_the_same
from snippets import nest_of, program_of

import polyloop
from polyloop.api.nest import face_of
from polyloop.nest.budget import OverBudget
from polyloop.passes.pipeline import PASSES, pass_named
from polyloop.passes.text import parse
from polyloop.rewriting.emitted import drawn as any_drawn

ROOT = Path(__file__).parents[2]


def passes_in(texts):
    return Counter(step.name for text in texts for step in parse(text))


def test_every_move_applies_and_computes_the_same():
    seen = Counter()
    for body in NESTS.values():
        nest = nest_of(body)
        later = nest.sample(1, seed=3)[0]
        moves, more = nest.moves(), later.moves()
        assert len(set(moves)) == len(moves)
        all_compute_the_same(nest, [*map(nest.apply, moves), *map(later.apply, more[::3])])
        seen += passes_in(moves + more)
    borders = (
        "unsigned T[40][40];" + SQUARE + "{ T[i][j] = A[i][j]; B[i][j] = j > 1 ? T[i][j - 1] : 1; }"
    )
    special = [move for move in nest_of(borders).moves() if move.startswith(("split", "shrink"))]
    all_compute_the_same(nest_of(borders), [nest_of(borders).apply(move) for move in special])
    seen += passes_in(special)
    tables = nest_of(SQUARE + "B[i][j] = A[i][j] + A[i][V[j]];")
    seen += passes_in(move for move in tables.moves() if move.startswith("neighbours"))
    assert seen.keys() == {name for name in PASSES.installed() if pass_named(name).is_searched}
    assert seen.total() > 120


def test_an_illegal_step_is_no_move_and_raises():
    nest = nest_of(NESTS["stencil"])
    assert "interchange(i,j)" not in nest.moves()
    assert "interchange(i,j)" in nest.apply("skew(j,i,1)").moves()
    with pytest.raises(polyloop.Illegal):
        nest.apply("interchange(i,j)")


def test_samples_are_distinct_right_and_replayed_by_their_recipes():
    seen = Counter()
    for body in NESTS.values():
        nest = nest_of(body)
        drawn = nest.sample(6, seed=1)
        codes = [one.code() for one in drawn]
        assert len({nest.code(), *codes}) == len({n.outline() for n in [nest, *drawn]}) == 7
        assert [nest_of(body).apply(one.recipe).code() for one in drawn] == codes
        all_compute_the_same(nest, drawn)
        seen += passes_in(one.recipe for one in drawn)
    assert len(seen) >= 11


def test_a_seed_gives_the_same_sample_and_another_seed_another():
    first, again, other = (
        [one.recipe for one in nest_of(NESTS["product"]).sample(6, seed)] for seed in (1, 1, 2)
    )
    assert first == again != other and len(set(first)) == 6


def test_most_samples_are_not_hopeless():
    nest = polyloop.read(ROOT / "examples" / "matmul.c").nest()
    costs = [one.cost(sizes={"n": 600}) for one in nest.sample(24)]
    assert sum(cost < nest.cost(sizes={"n": 600}) / 2 for cost in costs) > 12


def test_a_small_space_gives_all_that_it_has():
    drawn = nest_of("for (int i = 1; i < n; i++) V[i] += V[i - 1];").sample(1000)
    assert 3 <= len(drawn) < 30 and len({one.recipe for one in drawn}) == len(drawn)
    with pytest.raises(polyloop.InputError, match="whole number"):
        drawn[0].sample(-1)


def test_a_sample_has_only_schedules_that_can_be_emitted():
    """Split from its uses, the scalar would need a cell for each iteration of three loops."""
    loops = " ".join(f"for (int {c} = 0; {c} < n; {c}++)" for c in "ijk")
    body = f"{loops} {{ float s = X[i][k] - X[k][j]; Y[i][j] += s * s; }}"
    nest = nest_of(body, "void f(int n, float X[restrict n][n], float Y[restrict n][n])")
    with pytest.raises(polyloop.Unknown, match="too much memory"):
        nest.distribute("i").code()
    unfiltered = islice(any_drawn(nest._placed, 0, face_of), 3)
    recipes = [one.recipe for one in nest.sample(3, 0) if nest.apply(one.recipe).code()]
    assert len(recipes) == 3 and {one.recipe for one in unfiltered} - {*recipes}


@pytest.mark.parametrize("gap", ["\n", " "], ids=["lines apart", "on one line"])
def test_a_recipe_touches_its_own_nest_alone(gap):
    bodies = NESTS["product"], NESTS["two statements"], NESTS["two loops"]
    program = program_of("\n".join(bodies).replace("\n", gap))
    for at, nest in enumerate(program.nests()):
        for one in nest.sample(3, seed=at):
            result = program.optimize(one.recipe)
            assert result.code == one.code(), one.recipe
            assert [other.changed for other in result.nests] == [k == at for k in range(3)]
            if any(remark.name == "NotVectorized" for remark in result.nests[at].remarks):
                # A step that the code does not keep leaves the recipe, and only that.
                recipes = {
                    re.sub(r"vectorize.*?\),?", "", r.recipe).strip(",") for r in (result, one)
                }
                assert len(recipes) == 1 and program.optimize(result.recipe).code == result.code
            else:
                assert result.recipe == one.recipe


def test_a_recipe_of_joined_nests_joins_them_again():
    program = program_of(
        "for (int i = 0; i < n; i++) V[i] = 1;\nfor (int j = 0; j < n; j++) W[j] = V[j];"
    )
    result = program.optimize("fuse(i,j),widen")
    assert result.recipe == "join@3,fuse@3(i@3,j@4),widen@3"
    for recipe in (result.recipe, result.recipe.replace("join@3", "join")):
        assert program.optimize(recipe).code == result.code


@pytest.mark.parametrize(
    "passes",
    [
        "interchange",
        "unroll",
        "tile",
        "fuse",
        "shift",
        "distribute",
        "skew",
        "pack",
        "optimize,parallel",
    ],
)
def test_what_the_model_chose_is_replayed_without_it(passes):
    changed = 0
    wide = "unsigned A[4000][4000], B[4000][4000], V[4000], W[4000];\n"
    for body in [
        *NESTS.values(),
        SQUARE + "A[i][j] = A[i - 1][j] / 3 + A[i][j - 1] / 5;",
        SQUARE + "A[i][j] = B[j][i];",
    ]:
        nest = nest_of(body, head=wide)
        chosen = nest.optimize(passes, sizes={"n": 2000, "m": 2000})
        assert nest.apply(chosen.recipe).code() == chosen.code()
        changed += chosen.changed
    assert changed or passes in ("fuse", "distribute")


def test_one_copy_of_a_loop_has_a_name():
    nest = nest_of(SQUARE + "{ A[i][j] = 1; B[j][i] = 2; }").distribute("i")
    second = nest.apply("interchange(i#2,j#2)")
    assert [line.split()[1] for line in second.outline().splitlines() if "for" in line] == [*"ijji"]
    assert second.recipe == "distribute(i@3),interchange(i@3#2,j@4#2)"
    with pytest.raises(polyloop.InputError, match="no loop is named j#3"):
        nest.apply("reverse(j#3)")
    with pytest.raises(polyloop.InputError, match="starts at 3:1, not at 9"):
        nest.apply("widen@9")


def test_nests_pickle_for_a_process_pool():
    nest = nest_of(NESTS["product"])
    drawn = nest.sample(3)
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        assert list(pool.map(polyloop.Nest.code, drawn)) == [one.code() for one in drawn]
        with pytest.raises(polyloop.Illegal, match="would be reversed") as refusal:
            pool.submit(nest_of(NESTS["stencil"]).interchange, "i", "j").result()
    assert refusal.value.witness.kind == "flow"


@pytest.mark.parametrize(
    "nest",
    [
        lambda: nest_of("for (int i = 0; i < n; i++) g(i);", head="void g(int);\n"),
        lambda: nest_of(NESTS["exit"]).optimize("unify-exits,unroll(j,2)"),
        lambda: polyloop.from_isl("[n] -> { S[i, j] : 0 <= i, j < n }", writes="{ S[i, j] -> A[j] }").tile("i", "j", 4),
        lambda: program_of(NESTS["stencil"] + NESTS["product"]).joined().nest().widen(),
        lambda: nest_of(SQUARE + "s += V[j];", head="double s, V[99];\n", reassociate=True).interchange("i", "j"),
    ],
    ids=["not modelled", "remarks", "from isl", "joined", "permissions"],
)  # fmt: skip
def test_a_pickled_nest_is_the_same(nest):
    before = nest()
    after = pickle.loads(pickle.dumps(before))
    assert (repr(after), after.recipe, after.remarks) == (
        repr(before),
        before.recipe,
        before.remarks,
    )
    assert not before.modelled or after.outline() == before.outline()


def test_from_isl_reads_back_what_a_nest_prints():
    def relations(nest):
        found = {}
        for d in nest.dependences():
            key = d.kind, d.source, d.sink
            found[key] = found[key] | d.relation if key in found else d.relation
        return found

    compared = 0
    for name in ("product", "stencil", "two loops"):
        source = nest_of(
            NESTS[name], head="double A[4000][4000], B[4000][4000], V[4000], W[4000];\n"
        )
        drawn = (
            n
            for n in source.sample(6, seed=2)
            if not re.search("pack|time-tile|reschedule.*jam", n.recipe)
        )
        for nest in [source, *drawn]:
            back = polyloop.from_isl(
                *map(str, (nest.domain, nest.reads, nest.writes, nest.schedule))
            )
            assert back.domain.is_equal(nest.domain) and back.writes.is_equal(nest.writes)
            try:
                theirs = relations(back)
            except OverBudget:
                assert all(step in nest.recipe for step in ("skew", "block", "jam")), nest.recipe
                continue
            ours = relations(nest)
            assert ours.keys() == theirs.keys()
            assert all(ours[key].is_equal(theirs[key]) for key in ours), nest.recipe
            compared += 1
    assert compared >= 13


def test_features_have_the_same_keys_for_every_nest():
    nests = [one for body in NESTS.values() for one in [nest_of(body), *nest_of(body).sample(3)]]
    nests.append(nest_of("for (int i = 0; i < 0; i++) V[i] = 1;"))
    found = [nest.features(sizes={"n": 30, "m": 30}) for nest in nests]
    assert len({tuple(features) for features in found}) == 1
    assert all(type(v) is float and abs(v) < 1e9 for features in found for v in features.values())


def test_features_describe_the_schedule():
    nest = polyloop.read(ROOT / "examples" / "matmul.c").nest()
    plain = nest.features(sizes={"n": 100})
    jammed = nest.apply("interchange(j,k),block(i,j,0,32),unroll-and-jam(k,4)").features(
        sizes={"n": 100}
    )
    assert (plain["loads_line"], plain["tile_loops"], plain["log_jammed"]) == (1, 0, 0)
    assert (jammed["loads_line"], jammed["tile_loops"], jammed["log_jammed"]) == (0, 1, 2)
    assert jammed["stores_unit"] == pytest.approx(1 / 4)
    assert jammed["log_instances"] == pytest.approx(plain["log_instances"], abs=0.01)


def test_only_a_cost_model_gives_a_cost():
    with pytest.raises(polyloop.InputError, match="llvm-16 gives no costs"):
        nest_of(NESTS["product"]).cost("llvm-16")
