"""`verify` on LLVM IR: what it can call, and which inputs the first version rules out."""

import re
import shutil

import pytest

import polyloop

pytest.importorskip("llvmlite")
pytestmark = pytest.mark.skipif(not shutil.which("clang-22"), reason="needs clang-22")


def read(text):
    return polyloop.read("k.ll", source=text.replace("; ", "\n"))


def check(template, first, second):
    return read(template.replace("$", first)).verify(read(template.replace("$", second)), "f")


# A module, and what stands for $ in the first version and in a wrong one.
CALLABLE = {
    "external": ("@limit = external global i32; declare void @sink(i32); define i32 @f() {; %v = load i32, ptr @limit; %w = add i32 %v, $; ret i32 %w; }", "1", "2"),
    "external with an odd name": ('@"a b.c" = external thread_local global [4 x double], align 32; define void @f(double %x) {; %y = fadd double %x, $; store double %y, ptr @"a b.c"; ret void; }', "1.0", "2.0"),
    "private": ("@0 = private global i16 3; define internal fastcc signext i16 @f(i16 signext %x) {; %v = load i16, ptr @0; %w = $ i16 %v, %x; ret i16 %w; }", "add", "sub"),
    "i5": ("define i5 @f(i5 %x) {; %y = $ i5 %x, 1; ret i5 %y; }", "ashr", "lshr"),
    "i100": ("define i100 @f(i100 %x) {; %y = add i100 %x, $; ret i100 %y; }", "1", "2"),
    "half": ("define half @f(half %x) {; %y = $ half %x, %x; ret half %y; }", "fadd", "fmul"),
    "vector": ("define <4 x float> @f(<4 x float> %x) {; %y = $ <4 x float> %x, %x; ret <4 x float> %y; }", "fadd", "fmul"),
    "struct": ("define { i8, double } @f({ i8, double } %x) {; %y = insertvalue { i8, double } %x, i8 $, 0; ret { i8, double } %y; }", "77", "78"),
    "by value": ("%s = type { i64, i64, i64 }; define i64 @f(ptr byval(%s) align 8 %p, ...) {; %q = getelementptr %s, ptr %p, i64 0, i32 2; %v = load i64, ptr %q; %w = add i64 %v, $; ret i64 %w; }", "1", "2"),
}  # fmt: skip


@pytest.mark.parametrize(("template", "right", "wrong"), CALLABLE.values(), ids=CALLABLE)
def test_any_type_and_any_global(template, right, wrong):
    verdict = check(template, right, right)
    assert verdict and not verdict.notes, verdict
    assert check(template, right, wrong).outcome == "different"


def test_an_undefined_function_is_named():
    text = 'declare void @"a.b"(); define i32 @f() {; call void @"a.b"(); ret i32 $; }'
    verdict = check(text, "1", "2")
    assert verdict.outcome == "inconclusive"
    assert "does not define: a.b" in verdict.message


ASSUME = "declare void @llvm.assume(i1); "
# Parameters, and code that sets %c, which the code's own promises make true.
PROMISES = {
    "!range": ("ptr %p", "%v = load i32, ptr %p, !range !{i32 -100, i32 0}; %c = icmp slt i32 %v, 0"),
    "range": ("i32 range(i32 1000, 2000) %x", "%c = icmp sgt i32 %x, 999"),
    "assume": ("i32 %x", "%c = icmp sgt i32 %x, 4; call void @llvm.assume(i1 %c)"),
    "align": ("ptr align 32 %p", "%v = load double, ptr %p; %a = ptrtoint ptr %p to i5; %c = icmp eq i5 %a, 0"),
    "nonnull": ("i64 %x", "%s = alloca i64; store i64 %x, ptr %s; %p = load ptr, ptr %s, !nonnull !{}; %c = icmp ne i64 %x, 0"),
    "nsw": ("i32 %x", "%y = add nsw i32 %x, 1; %c = icmp sgt i32 %y, %x"),
    "nuw": ("i32 %x", "%y = sub nuw i32 %x, 3; %c = icmp ult i32 %y, %x"),
    "shift": ("i32 %x", "%y = shl i32 1, %x; %z = icmp ne i32 %y, 0; %d = icmp ult i32 %x, 32; %c = and i1 %z, %d"),
    "exact": ("i32 %x", "%y = sdiv exact i32 %x, 4; %z = mul i32 %y, 4; %c = icmp eq i32 %z, %x"),
    "nneg": ("i32 %x", "%y = zext nneg i32 %x to i64; %c = icmp slt i64 %y, 2147483648"),
    "disjoint": ("i32 %x", "%y = or disjoint i32 %x, 1; %c = icmp ne i32 %y, %x"),
    "nnan": ("double %x", "%y = fadd nnan double %x, 1.0; %c = fcmp ord double %y, %y"),
    "conversion": ("double %x", "%y = fptosi double %x to i32; %c = icmp ne i32 %y, -2147483648"),
}  # fmt: skip


@pytest.mark.parametrize(("parameters", "code"), PROMISES.values(), ids=PROMISES)
def test_a_rewrite_may_rely_on_what_the_first_version_promises(parameters, code):
    text = f"{ASSUME}define i1 @f({parameters}) {{; $; }}"
    first = f"{code}; ret i1 %c"
    verdict = check(text, first, f"{code}; ret i1 true")
    assert verdict, verdict


def test_a_promise_that_the_second_version_adds_is_checked():
    text = "define i32 @f(i32 %x) {; %y = add $ i32 %x, 1; ret i32 %y; }"
    assert "the second is undefined at k.ll:3" in check(text, "", "nsw").message


def test_poison_that_nothing_uses_is_harmless():
    text = "define i32 @f(i32 %x) {; %y = add $ i32 %x, 1; %c = icmp slt i32 %x, 9; %z = select i1 %c, i32 %y, i32 0; ret i32 %z; }"
    assert check(text, "", "nsw")


def test_a_subscript_far_outside_a_global_is_undefined():
    text = "@a = global [8 x i32] zeroinitializer; @b = global [900 x i32] zeroinitializer; define void @f(i64 %i) {; %j = and i64 %i, $; %p = getelementptr i32, ptr @a, i64 %j; store i32 -1, ptr %p; store i32 -2, ptr @b; ret void; }"
    assert check(text, "255", "7")


COUNT = """define i32 @f(ptr %p) {
entry:
  %start = load i32, ptr %p, !range !0
  br label %loop
loop:
  %i = phi i32 [ %start, %entry ], [ %i.next, %more ]
  %i.next = add i32 %i, 1
  %wrapped = icmp sle i32 %i.next, %start
  br i1 %wrapped, label %bad, label %more
more:
  %done = icmp eq i32 %i, -2
  br i1 %done, label %good, label %loop
bad:
  ret i32 7
good:
  ret i32 3
}
!0 = !{i32 -100, i32 0}
"""


def test_a_rewrite_that_relies_on_a_range_and_its_branches():
    program = read(COUNT)
    verdict = program.verify(program.optimize("widen").program())
    assert verdict, verdict
    assert "outside its range" in verdict.notes[0]


COPY = """define void @f(i64 %n, ptr %a, ptr %b) {
entry:
  %any = icmp sgt i64 %n, 0
  br i1 %any, label %loop, label %done
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %p = getelementptr double, ptr %a, i64 %i
  %q = getelementptr double, ptr %b, i64 %i
  %v = load double, ptr %p
  store double %v, ptr %q
  %next = add nsw i64 %i, 1
  %more = icmp slt i64 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}
"""


def test_a_guard_that_always_chooses_the_original_loop():
    program = read(COPY)
    code = program.optimize("reverse(i)").code.decode()
    verdict = program.verify(read(code))
    assert verdict and verdict.branches >= 4, verdict
    never = re.sub(r"icmp uge i64 (\S+), [%\w.]+", r"icmp ult i64 \1, 0", code)
    assert never != code
    verdict = program.verify(read(never))
    assert verdict.outcome == "inconclusive"
    assert any(not branch.evaluated and "icmp" in branch.condition for branch in verdict.unreached)
