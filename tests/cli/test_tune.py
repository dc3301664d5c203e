"""`tune` and `measure`. A clock of the test's own stands in wherever a time decides."""

import json
import shutil
from pathlib import Path

import pytest
from click.testing import CliRunner
from forms import SQUARE
from snippets import nest_of, program_of

import polyloop
from polyloop.cli.main import cli
from polyloop.languages.known import language_of
from polyloop.measure.timing import Bench

ROOT = Path(__file__).parents[2]
SIZES = {"n": 30, "m": 30}
BODY = SQUARE + "A[j][i] += B[j][i];"


@pytest.fixture
def clock(monkeypatch):
    """Sets the seconds of a version, as a function of its code and of how often it has run."""

    def use(seconds):
        codes, runs, built = {}, {}, Bench.built

        def remembering(self, program):
            executable = built(self, program)
            codes[executable.path] = program.source.decode()
            return executable

        def sample(executable):
            runs[executable.path] = runs.get(executable.path, 0) + 1
            return seconds(codes[executable.path], runs[executable.path])

        def race(self, executables, rounds, *_, **__):
            return [[sample(executable) for _ in range(rounds)] for executable in executables]

        monkeypatch.setattr(Bench, "built", remembering)
        monkeypatch.setattr(Bench, "race", race)

    return use


def trying(*recipes, then=None):
    def strategy(nest, score, budget):
        for recipe in recipes:
            score(nest.apply(recipe))
        if then:
            raise then
        return nest

    return strategy


def tuned(strategy):
    return program_of(BODY).tune(sizes=SIZES, seconds=600, strategy=strategy)


def test_the_command_writes_what_its_recipe_replays(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(ROOT / "examples" / "matmul.c", ".")
    words = ["matmul.c", "--size", "n=60", "--limit", "evaluations=4"]
    result = CliRunner().invoke(cli, ["tune", *words, "-o", "out.c", "--seconds", "8", "--json"])
    found = json.loads(result.stdout)
    assert found["timed"] >= 1 and found["sizes"] == {"n": 60} and found["speedup_over_opt"] >= 1
    assert found["nests"][0]["recipe"] == found["recipe"]
    program = polyloop.read("matmul.c")
    assert program.nest().apply(found["recipe"]).code() == Path("out.c").read_bytes()


def test_the_fastest_version_wins(clock):
    clock(lambda code, _: 0.5 if "i_tile" in code else 1.0)
    result = tuned(trying("reverse(i)", "interchange(i,j),tile(j,i,8)", "widen"))
    assert result.recipe == "interchange(i@3,j@4),tile(j@4,i@3,8)"
    assert (result.speedup, result.speedup_over_opt) == pytest.approx((2, 2))
    assert program_of(BODY).optimize(result.recipe).code == result.code


def test_a_lucky_timing_is_not_believed(clock):
    clock(lambda code, run: 0.1 if "i_tile" in code and run <= 3 else 1.0)
    result = tuned(trying("tile(i,j,8)"))
    assert result.code == program_of(BODY).optimize(sizes=SIZES).code


def test_the_source_stays_if_every_rewrite_is_slower(clock):
    clock(lambda code, _: 2.0 if "polyloop" in code else 1.0)
    result = tuned(trying("interchange(i,j)"))
    assert not result.changed and result.recipe == "" and result.timed >= 1


def test_an_interrupt_keeps_the_best_so_far(clock):
    clock(lambda code, _: 0.5 if "i_tile" in code else 1.0)
    result = tuned(trying("tile(i,j,8)", then=KeyboardInterrupt))
    assert result.interrupted and result.recipe == "tile(i@3,j@4,8)"


def test_a_wrong_version_is_neither_the_winner_nor_timed(clock, monkeypatch):
    clock(lambda code, _: 0.5 if "i_tile" in code else 1.0)
    language = language_of(program_of(BODY)._tree)
    spliced = type(language).spliced
    monkeypatch.setattr(
        type(language), "spliced", lambda *given: spliced(*given).replace(b"+= B", b"-= B")
    )
    with pytest.raises(polyloop.Differs, match="different"):
        tuned(trying("tile(i,j,8)"))
    with pytest.raises(polyloop.Differs):
        nest_of(BODY).tile("i", "j", 8).measure(sizes=SIZES)


@pytest.mark.parametrize(
    "body, given, words",
    [
        ("V[0] = 1;", {}, "no modelled loop nest"),
        (BODY, {"seconds": 0}, "positive number"),
        (BODY, {"model": "llvm-16"}, "gives no costs"),
        (BODY, {"sizes": {"q": 3}}, "no size named q"),
    ],
)
def test_a_mistake_is_named(body, given, words):
    with pytest.raises(polyloop.InputError, match=words):
        program_of(body).tune(**given)


def test_a_timing_has_its_samples_and_one_set_of_sizes_for_all_schedules():
    nest = nest_of(BODY)
    first, second = (one.measure(samples=2) for one in (nest, nest.interchange("i", "j")))
    assert first.sizes == second.sizes and first.sizes.keys() == SIZES.keys()
    assert 0 < second.interval[0] <= second.seconds <= second.interval[1]
    assert len(second.samples) == 2 and second.speedup > 0
