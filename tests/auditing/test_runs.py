"""`audit` judges the code that the pass made."""

import json
from collections import Counter

import pytest
from auditing.generated_swaps import EAGER, swaps
from cfg.generated_graphs import run_tool
from click.testing import CliRunner
from llvm_ir.compiling import loop

import polyloop
from polyloop.cli.main import cli
from polyloop.interpret.arithmetic import Unsure
from polyloop.interpret.comparison import compare
from polyloop.interpret.interpreter import run
from polyloop.languages.llvm.text.parse import parse_module

FOR_C = [word for flag in EAGER for word in ("-mllvm", flag)]


def audit(text, name="a.c", flags=FOR_C, opt="opt-22"):
    run_tool("clang-22", "--version", text="")
    run_tool("opt-22", "--version", text="")
    return polyloop.audit(polyloop.read(name, flags, source=text), opt, canonical=True)


def test_the_swaps_that_change_a_native_run_are_the_wrong_ones(tmp_path):
    """experiments/swaps.py does the same on more nests."""
    run_tool("clang-22", "--version", text="")
    run_tool("opt-22", "--version", text="")
    file, made = swaps(10, 22, tmp_path)
    verdicts = {a.function: a.interchange for a in audit(file.read_text(), "a.ll", EAGER)}
    changed = {name for name, swap in made.items() if swap.native != "same"}
    assert {name for name, verdict in verdicts.items() if verdict == "wrong"} == changed
    assert {"compound", "second counter", "guarded"} <= {
        f for n in changed for f in made[n].features
    }
    assert len(changed) >= 4 and Counter(verdicts.values())["right"] >= 3


def test_only_the_nest_at_fault_is_blamed():
    source = """
    unsigned A[48][48], B[48][48];
    #define GOOD for (long i = 0; i < 3; i++) for (long j = 0; j < 4; j++) B[j][i] += 2;
    void two(void) {
      GOOD
      for (long i = 1; i < 5; i++) for (long j = 0; (j < 8) & (j < i); j++) A[j][i] = 1;
    }
    void calls(void) { GOOD two(); }"""
    found = audit(source)
    assert [a.interchange for a in found] == ["right", "wrong", "right"]
    assert all(a.order == a.loops[::-1] for a in found)


def test_runs_reach_a_rare_input_a_fused_product_and_a_local_array():
    source = """
    unsigned A[48][48];
    float F[48][48];
    void use(float *);
    #define NEST for (long i = 0; i < 3; i++) for (long j = 0; j < 4; j++)
    void rare(long n) { if (n == 177) NEST A[j][i] = 1; }
    void fused(float x) { NEST F[j][i] = x * F[j][i] + 1; }
    void local(void) { float T[4][4]; NEST T[j][i] = i - j; use(T[0]); }"""
    assert [(a.order, a.interchange) for a in audit(source)] == [(("j", "i"), "right")] * 3


def test_a_bound_that_matters_only_for_large_inputs_is_never_right():
    source = """
    unsigned A[48][48];
    #define NEST(test) for (long i = 0; i < 3; i++) for (long j = 0; (test) & (j < 3); j++)
    void large(long n) { NEST(j < 1000 - n * i) A[j][i] = 1; }
    void narrow(long n) { NEST(j < (unsigned long)(7 * n + i - 7777)) A[j][i] = 1; }"""
    large, narrow = audit(source)
    assert (large.order, narrow.order) == (("j", "i"), ("j", "i"))
    assert (large.interchange, narrow.interchange) == ("wrong", "unknown")


def test_a_function_that_was_undefined_is_not_accused():
    text = """
    define i64 @f(ptr %p) {
    entry:
      br label %rows
    rows:
      %i = phi i64 [ 0, %entry ], [ %i1, %next ]
      br i1 undef, label %cells, label %next
    cells:
      %j = phi i64 [ 0, %rows ], [ %j1, %cells ]
      %at = getelementptr inbounds [9 x i64], ptr %p, i64 %j, i64 %i
      load i64, ptr %at
      %j1 = add nuw nsw i64 %j, 1
      %end = icmp eq i64 %j1, 9
      br i1 %end, label %next, label %cells
    next:
      %i1 = add nuw nsw i64 %i, 1
      %done = icmp eq i64 %i1, 9
      br i1 %done, label %exit, label %rows
    exit:
      ret i64 %i
    }"""
    [found] = audit(text, "a.ll", EAGER)
    assert (found.order[::-1], found.interchange) == (found.loops, "unknown")
    assert "no run exercises" in found.note


def test_a_miss_behind_a_test_a_lone_loop_and_a_librarys_loop():
    source = """#include <stdlib.h>
    void scale(double P[900][900], double Q[900][900]) {
      for (int i = 0; i < 900; i++)
        for (int j = 0; j < 900; j++) P[j][i] = 2 * Q[j][i];
    }
    void lone(int *a) { for (int i = 0; i < 9; i++) a[i] = 0; }"""
    scale, lone = audit(source, flags=["-O2"])
    assert scale.interchange == "missed" and "behind a test at run time" in scale.note
    assert lone.interchange == "none" and lone.sound


@pytest.mark.parametrize(
    ("passes", "failure"),
    [("loop-interchange", "exit 1"), ("print<da>", "kill -ABRT $$")],
)
def test_a_crash_is_laid_to_its_function_and_gives_status_1(tmp_path, passes, failure):
    run_tool("opt-22", "--version", text="")
    opt, file = tmp_path / "opt", tmp_path / "a.ll"
    opt.write_text(f"""#!/bin/sh
        ir=$(cat)
        case "$2 $ir" in "-passes={passes} "*"store i8 77"*) {failure};; esac
        printf %s "$ir" | opt-22 "$@"
        """)
    opt.chmod(0o755)
    file.write_text(loop("store i8 77, ptr %at") + loop("store i8 1, ptr %at").replace("@f", "@g"))
    result = CliRunner().invoke(cli, ["audit", str(file), "--opt", str(opt), "--json"])
    verdicts = [nest["interchange"] for nest in json.loads(result.stdout)["nests"]]
    assert (result.exit_code, verdicts) == (1, ["crash", "none"])


def test_pairs_beyond_the_limits_are_not_equal():
    def far(name, distance, trips, flag="inbounds", stride=1):
        body = f"""%k = mul nsw i64 %i, {stride}
            %w = getelementptr {flag} i32, ptr %p, i64 %k
            store i32 0, ptr %w
            %r = getelementptr {flag} i32, ptr %w, i64 {distance}
            load i32, ptr %r"""
        text = loop(body).replace("%next, %n", f"%next, {trips}").replace("@f(", f"@{name}(")
        return text.replace("getelementptr double", "getelementptr inbounds double")

    functions = [
        far("near", 3, "%n"),
        far("long", 1 << 41, 1 << 42),
        far("open", 1 << 41, "%n"),
        far("wraps", 1, "%n", "", 1 << 60),
    ]
    near, long, opened, wraps = audit("\n".join(functions), "a.ll", ())
    assert {pair.verdict for pair in near.pairs} == {"equal"}
    assert [a.pairs[1].verdict for a in (long, opened)] == ["unknown"] * 2
    assert "beyond" in opened.pairs[1].note
    assert wraps.pairs[0].verdict != "equal"


def test_a_witness_may_lie_a_billion_iterations_in():
    body = """%w = mul nsw i32 %i, 2
        %at = getelementptr inbounds i8, ptr %p, i32 %w
        store i8 1, ptr %at
        %r = getelementptr inbounds i8, ptr %p, i32 2000000000
        %v = load i8, ptr %r"""
    text = loop("BODY", parameters="ptr %p").replace("i64", "i32").replace("%at =", "%unused =")
    text = text.replace("BODY", body).replace("%next, %n", "%next, 1000000009")
    module = parse_module(f'target datalayout = "e-p:32:32"\n{text}'.encode(), "a.ll")
    routine = module.defined["f"]
    store = next(i.line for i in routine.instructions() if i.opcode == "store"), (10**9,)
    assert run(module, routine, {}, {store}, 5000, leaps=1 << 64).seen == {store: ("%p", 2 * 10**9)}
    # The product overflows some way after the witness, and no leap may pass over that.
    longer = parse_module(module.written().replace(b"1000000009", b"1100000000"), "a.ll")
    with pytest.raises(Unsure, match="not there"):
        run(longer, longer.defined["f"], {}, {store}, 5000, leaps=1 << 64)


BEFORE = """
@g = global [64 x i32] zeroinitializer
@limit = global i64 0
declare void @show(ptr)
declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)
define i32 @f(ptr %p, ptr %q, i64 %n, i64 %m) {
entry:
  %local = alloca i32
  %bound = load i64, ptr @limit
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %latch ]
  %sum = phi float [ 0.0, %entry ], [ %total, %latch ]
  %from = getelementptr i32, ptr %q, i64 %i
  %to = getelementptr i32, ptr %p, i64 %i
  %v = load i32, ptr %from
  store i32 0, ptr %to ; first
  %real = sitofp i32 %v to float
  %third = fdiv float %real, 3.0
  %half = fadd float %sum, %third
  %total = fadd float %half, 0x3FB99999A0000000
  %stop = icmp eq i32 %v, 4242
  br i1 %stop, label %done, label %latch
latch:
  %cell = getelementptr inbounds i32, ptr @g, i64 %i
  store i32 %v, ptr %cell
  %next = add i64 %i, 1
  %below = icmp slt i64 %next, %n
  %also = icmp slt i64 %next, 20
  %more = and i1 %below, %also
  br i1 %more, label %loop, label %done
done:
  %result = phi i32 [ 1, %loop ], [ 2, %latch ]
  %wide = add i64 %bound, %m
  store i64 %wide, ptr @limit
  store float %total, ptr %local
  call void @show(ptr %local)
  store i32 0, ptr %local
  call void @llvm.memcpy.p0.p0.i64(ptr @g, ptr %q, i64 3, i1 false)
  ret i32 %result
}"""
SUMS = "%half = fadd float %sum, %third\n  %total = fadd float %half, 0x3FB99999A0000000"
REORDERED = "%half = fadd float %third, 0x3FB99999A0000000\n  %total = fadd float %sum, %half"


def compared(old, new, text=BEFORE):
    assert old in text
    return compare(*(parse_module(t.encode(), "a.ll") for t in (text, text.replace(old, new))), "f")


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ("%next, %n", "%next, %m", "%n = 3, %m = 4"),
        ("%next, 20", "%next, 21", "%n = 21"),
        ("[ 1, %loop ]", "[ 2, %loop ]", "the result ends as 1"),
        ("%v = load i32, ptr %from", "store i32 0, ptr %to\n%v = load i32, ptr %from", "%q = %p"),
        ("store i32 0, ptr %to ; first", "", "of %p is written only before"),
        ("i64 3, i1", "i64 1, i1", "of @g ends as"),
        (SUMS, REORDERED, "of %local of f at the call of show"),
        ("  call void @show(ptr %local)\n", "", "the call of show before the pass"),
        ("i32, ptr @g, i64 %i", "i32, ptr @g, i64 64", "which is not there"),
    ],
)
def test_each_kind_of_difference_is_seen(old, new, said):
    assert said in compared(old, new).difference


def test_what_may_change_is_no_difference():
    loose = BEFORE.replace("fadd", "fadd reassoc")
    found = compared(*(text.replace("fadd", "fadd reassoc") for text in (SUMS, REORDERED)), loose)
    loops = parse_module(loose.encode(), "a.ll").defined["f"].graph.loops
    assert not (found.difference or found.doubt) and found.exercised(loops)


def test_runs_that_miss_a_block_earn_nothing():
    text = BEFORE.replace("%stop = icmp eq i32 %v, 4242", "%stop = icmp eq i32 %v, %v")
    found = compared("add i64 %bound, %m", "add i64 %m, %bound", text)
    loops = parse_module(text.encode(), "a.ll").defined["f"].graph.loops
    assert found.agreeing and not found.difference and not found.exercised(loops)


def test_new_poison_is_a_doubt_and_no_accusation():
    found = compared("add i64 %bound, %m", "add nuw i64 %bound, %m")
    assert not found.difference and "poison" in found.doubt


@pytest.mark.parametrize(("trips", "hangs"), [(1 << 40, True), (9000, False)])
def test_a_slower_run_is_no_hang(trips, hangs):
    text = loop("", before="store i8 0, ptr %p", parameters="ptr %p").replace("%n\n", "3\n")
    found = compared("%next, 3", f"%next, {trips}", text)
    assert ("goes round" in found.difference, found.doubt) == (hangs, "")
