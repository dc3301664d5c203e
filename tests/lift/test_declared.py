"""Functions of which the user declares what they touch."""

import pickle
import subprocess
import sys

import pytest
from running import STRICT, output_of

import polyloop

HEAD = """#include <stdio.h>
int tick(void), level;
void count(int *), clear(void *), raise_level(void), dump(const double *);
"""
STEPS = """double f(int T, int n, double *a, double *b) {
  int spent = 0, calls = 0;
  for (int t = 0; t < T; t++) {
    for (int i = 1; i < n - 1; i++) b[i] = a[i - 1] + a[i + 1] + %s;
    %s;
    for (int i = 1; i < n - 1; i++) a[i] = b[i] / 4;
  }
  return spent + calls * 1000;
}
"""


def nest_with(call, touches, term="1"):
    source = HEAD + STEPS % (term, call)
    return polyloop.read("f.c", source=source, touches=touches).nests("f")[0]


def test_declared_calls_keep_their_order_in_tiles_across_time():
    calls = (
        'spent = spent % 99 * 3 + tick(); count(&calls); if (t % 2) printf("%d " "%d\\n", t, calls)'
    )
    source = HEAD + STEPS % ("level", calls)
    rest = """static int clock;
int tick(void) { return clock += 7; }
void count(int *p) { *p += clock++ % 5; }
double a[50] = {1, 2, 3, 4}, b[50];
int main(void) { double r = f(9, 50, a, b); printf("%a %a\\n", r, a[9]); }"""
    program = polyloop.read("f.c", source=source, touches=["tick", "count", "printf"])
    nest = pickle.loads(pickle.dumps(program.nest("f")))
    code = nest.apply("time-tile(t,4,8)").to_c()
    assert output_of(code + rest, *STRICT) == output_of(source + rest, *STRICT)


@pytest.mark.parametrize(
    ("call", "touches", "term"),
    [
        ("dump(b)", ["dump"], "1"),
        ("clear(a + 1)", ["clear"], "1"),
        ("count(&calls)", ["count"], "calls"),
        ("count(&level)", ["count"], "level"),
        ("raise_level()", ["raise_level=level"], "level"),
        ("raise_level()", {"raise_level": ["level"]}, "level"),
    ],
)
def test_arguments_and_listed_globals_are_touched(call, touches, term):
    nest = nest_with(call, touches, term)
    assert nest.modelled, nest.reason
    with pytest.raises((polyloop.Illegal, polyloop.Unknown), match="dependence"):
        nest.apply("time-tile(t,4,8)")


def test_the_remark_names_the_calls_that_are_not_declared():
    [remark] = nest_with("spent += tick(); count(&calls); raise_level()", ["count"]).remarks
    assert "calls `tick`" in remark.message
    assert remark.message.endswith("pass --touches tick --touches raise_level")


@pytest.mark.parametrize("touches", ["tick", ["tick,count"], ["tick=a b"], [""]])
def test_a_declaration_must_be_made_of_names(touches):
    with pytest.raises(polyloop.InputError):
        nest_with("tick()", touches)


IR = """declare i32 @tick()
define i32 @f(ptr %a, i64 %n) {
entry:
  br label %i
i:
  %k = phi i64 [ 0, %entry ], [ %next, %i ]
  %now = call i32 @tick()
  %at = getelementptr inbounds i32, ptr %a, i64 %k
  store i32 %now, ptr %at
  %next = add nsw i64 %k, 1
  %more = icmp slt i64 %next, %n
  br i1 %more, label %i, label %end
end:
  ret i32 0
}
"""


def test_the_command_line_declares_functions_of_ir_too(tmp_path):
    pytest.importorskip("llvmlite")
    (file := tmp_path / "f.ll").write_text(IR)
    command = [sys.executable, "-m", "polyloop", "deps", str(file), "--json", "--touches", "tick"]
    said = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    assert '"array": "calls"' in said and '"array": "a"' not in said
    assert "a" in {dependence.array for dependence in polyloop.read(file).nest().dependences()}
