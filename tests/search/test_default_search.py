"""The default search obeys the model, tries installed passes, and says what it found."""

import re
from itertools import count
from pathlib import Path

import pytest
from polyloop_models.locality import locality

import polyloop
from polyloop import limits
from polyloop.cost.setting import Setting
from polyloop.nest import budget

COLUMNS = """void f(int n, int m, float A[restrict n][m], float B[restrict n][m]) {
  for (int j = 0; j < m; j++) for (int i = 0; i < n; i++) A[i][j] = 2 * B[i][j];
}"""
ROWS = """void f(int n, int m, float A[restrict n][m], float B[restrict n][m]) {
  for (int i = 0; i < n; i++) for (int j = 0; j < m; j++) A[i][j] += 2 * B[i][j];
}"""
SUMS = """void f(int n, int m, const float *restrict x, float *restrict y) {
  for (int i = 0; i < n; i++) for (int k = 0; k < m; k++) y[i] += x[i + k] * x[k];
}"""
ESCAPE = """void f(int w, int *out) {
  for (int x = 0; x < w; x++) {
    float a = 0;
    int i;
    for (i = 0; i < 64 && a * a < 4; i++) a = a * a + 3.0f * x / w;
    out[x] = i;
  }
}"""


def nest_of(source):
    return polyloop.read("f.c", source=source).nest()


def limits_of(nest):
    found = re.findall(r"if-long\((.*?),(\d+)\)", re.sub(r"@\d+", "", nest.recipe))
    return {loops: int(least) for loops, least in found}


def test_an_installed_pass_is_chosen_where_it_gains(tmp_path, monkeypatch):
    def backwards(order):
        return 1 if order.references[0].strides[order.inner.name] < 0 else 2

    def searched(model):
        return nest_of(ROWS).optimize(model=model, strategy="default").recipe

    assert "reverse" not in searched(backwards)
    (tmp_path / "turning.py").write_text(
        "def turned(nest, loop):\n"
        "    return nest.reverse(loop)\n"
        "turned.candidates = lambda nest: [(nest.order[-1],)]\n"
    )
    (info := tmp_path / "turning-1.dist-info").mkdir()
    (info / "METADATA").write_text("Name: turning\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[polyloop.passes]\nturned = turning:turned\n")
    monkeypatch.syspath_prepend(tmp_path)
    assert searched(backwards).startswith("reverse(j")
    assert "reverse" not in searched("locality")


def test_ones_own_model_is_obeyed_where_the_built_in_one_objects():
    def by_columns(order):
        return order.iterations * (1 if order.inner.name == "i" else 2)

    def jam_lover(order):
        return sum(locality(order).values()) / (1 + 9 * any(loop.unrolled for loop in order.loops))

    assert not nest_of(ROWS).optimize().changed
    assert nest_of(ROWS).optimize(model=by_columns, strategy="default").order == ["j", "i"]
    assert "jam(" not in nest_of(COLUMNS).optimize().recipe
    assert "jam(" in nest_of(COLUMNS).optimize(model=jam_lover, strategy="default").recipe


def test_a_veto_is_a_term_that_can_be_turned_off():
    assert not nest_of(ESCAPE).optimize().changed
    assert nest_of(ESCAPE).optimize(options={"exits": False}).order == ["i", "x"]


def test_the_size_guard_follows_the_model():
    def slow_start(order):
        return {**locality(order), "start": 1e6 * bool(order.guard)}

    usual = limits_of(nest_of(SUMS).optimize())
    late = limits_of(nest_of(SUMS).optimize(model=slow_start, strategy="default"))
    assert 100 < usual["i,k"] < 4096 and 100_000 < late["i,k"] < 4_000_000


def test_no_limit_lies_above_a_given_size():
    assert limits_of(nest_of(SUMS).optimize(sizes={"n": 64, "m": 200}))["i,k"] <= 64 * 200


def test_the_guard_keeps_a_gain_whose_inner_loop_data_bounds():
    source = Path(__file__).with_name("resize.c")
    nest = polyloop.read(source).optimize().nests[-1]
    assert nest.order[-1] == "x" and max(limits_of(nest).values()) < 100_000


def test_the_result_does_not_depend_on_the_clock(monkeypatch):
    def result(seconds_for_each_look):
        looks = count()
        monkeypatch.setattr(budget.time, "thread_time", lambda: next(looks) * seconds_for_each_look)
        found = [nest_of(SUMS).optimize(limits={"work": work}) for work in (3, 1000)]
        return [(n.code(), [remark.text for remark in n.remarks]) for n in found], next(looks)

    expected, looks = result(0)
    (cut_short, told), (whole, _) = expected
    assert cut_short != whole and any("over its budget of work=3" in text for text in told)
    # So slow a computer that the two searches take as long as one is allowed to.
    assert result(limits.STEPS_IN_A_SEARCH * limits.SECONDS / looks)[0] == expected


def test_a_hang_is_ended_by_the_clock_which_is_named(monkeypatch):
    now, cost = [0.0], Setting.cost_in_cache

    def hanging(setting, nest):
        now[0] += 100 * limits.SECONDS
        return cost(setting, nest)

    monkeypatch.setattr(budget.time, "thread_time", lambda: now[0])
    monkeypatch.setattr(Setting, "cost_in_cache", hanging)
    [nest] = polyloop.read("f.c", source=SUMS).optimize().nests
    assert not nest.changed and "budget of time" in nest.remarks[-1].message


def test_a_rewritten_nest_is_told_its_gain_with_the_terms_apart():
    *moves, last = nest_of(COLUMNS).optimize(sizes={"n": 3000, "m": 2000}).remarks
    assert re.fullmatch(r"about [\d.]+ times as fast, predicted for .*n=3000.*", last.message)
    assert moves[0].message == "ordered the loops as i, j" and "misses" in last.details


@pytest.mark.parametrize(
    ("body", "words"),
    [
        (
            "for (int i = 0; i < n; i++) *s += x[i];",
            r"it would be about [\d.]+ times as fast to vectorize i, but a dependence on .*s.* "
            r"would be reversed\n  help: .*--reassociate allows another",
        ),
        (
            "for (int i = 0; i < n; i++) s[i] = x[i];",
            r"no schedule .* saves 15%, predicted for n=.*",
        ),
        ("for (int i = 0; i < 9; i++) s[i] = x[i];", "it is too short for new code to pay.*"),
    ],
)
def test_a_nest_that_is_left_alone_gets_one_remark(body, words):
    source = f"void f(int n, float *restrict s, float *restrict x) {{ {body} }}"
    [remark] = nest_of(source).optimize().remarks
    assert re.fullmatch(words, remark.message)
