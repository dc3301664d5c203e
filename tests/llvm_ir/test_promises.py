"""What the output tells LLVM must be true of the output."""

import re

import pytest
from cfg.generated_graphs import run_tool
from llvm_ir.compiling import CASES, loop, printed, to_ir

import polyloop
from polyloop.languages.llvm.graph.hints import hint_of
from polyloop.languages.llvm.text.parse import parse_module

MATMUL = """void f(int n, double C[restrict n][n], double A[restrict n][n], double B[restrict n][n]) {
  for (int i = 0; i < n; i++) for (int j = 0; j < n; j++) for (int k = 0; k < n; k++)
    C[i][j] += A[i][k] * B[k][j];
}"""


def rewritten(ir, passes="unroll(%loop,2)", **options):
    result = polyloop.read("a.ll", source=ir).optimize(passes, **options)
    assert result.changed
    return result.code.decode()


def new_code(ir):
    return "".join(re.findall(r"(?m)^polyloop\..*\n(?:  .*\n)*", ir))


def status_once_optimised(ir):
    """The module after `opt -O2`, printing what its `main` returned."""
    folded = run_tool("opt-22", "-O2", "-S", text=ir).stdout
    report = '\ndeclare i32 @printf(ptr, ...)\n@format = constant [3 x i8] c"%d\\00"\n'
    report += "define i32 @main(i32 %c) {\n%v = call i32 @first(i32 %c)\n"
    report += "call i32 (ptr, ...) @printf(ptr @format, i32 %v)\nret i32 0\n}"
    return folded.replace("@main(", "@first(") + report


@pytest.mark.parametrize(("name", "value"), [("inbounds-is-added", b"7"), ("nnan-spreads", b"1")])
def test_the_optimiser_finds_no_false_promise_to_exploit(name, value, tmp_path):
    after = rewritten((CASES / f"{name}.ll").read_text())
    assert printed(status_once_optimised(after), tmp_path) == value


@pytest.mark.parametrize("level", ["O0", "O2", "15-O2"])
def test_errno_is_read_after_the_call_that_sets_it(level, tmp_path):
    ir = to_ir((CASES / "errno-in-a-loop.c").read_text(), level)
    after = polyloop.read("a.ll", source=ir).optimize("optimize,scalarize").code.decode()
    assert printed(after, tmp_path) == b"0 33 0 33\n"


def test_each_operation_keeps_its_own_fast_math_flags():
    body = """%x = load double, ptr %at
        %y = fdiv arcp double %x, 3.0
        %z = fdiv double %y, 7.0
        %w = fadd nnan ninf nsz double %z, -0.0
        %v = fneg nsz double %w
        store double %v, ptr %at"""
    found = set(re.findall(r"= (f(?:div|add|neg).*?) double", new_code(rewritten(loop(body)))))
    assert found == {"fdiv arcp", "fdiv", "fadd nsz", "fneg nsz", "fneg"}


def test_the_sum_of_two_offsets_may_wrap():
    body = "%to = getelementptr double, ptr %at, i64 %k\nstore double 1.0, ptr %to"
    code = new_code(rewritten(loop(body, parameters="ptr %p, i64 noundef %n, i64 noundef %k")))
    indices = re.findall(r"getelementptr double, ptr %p[.\w]*, i64 (%\w+)", code)
    assert indices and all(f"{index} = add i64" in code for index in indices)


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [(", align 8", ", align 2", {"2"}), ("", ", align 8", {"1"}), ("", "", set())],
)
def test_alignment_is_the_least_that_any_access_had(first, second, expected):
    body = f"%x = load double, ptr %at{first}\nstore double %x, ptr %p{second}"
    assert set(re.findall(r"align (\d+)", new_code(rewritten(loop(body))))) == expected


@pytest.mark.parametrize(("tail", "is_kept"), [("", True), (", i64 1", False)])
def test_a_tag_that_calls_memory_constant_is_dropped(tail, is_kept):
    body = "%x = load double, ptr %at, !tbaa !2\n%y = fptosi double %x to i8\nstore i8 %y, ptr %q"
    tags = f'!0 = !{{!"root"}}\n!1 = !{{!"double", !0}}\n!2 = !{{!1, !1, i64 0{tail}}}'
    ir = loop(body, after=tags, parameters="ptr %p, i64 %n, ptr noalias %q")
    assert ("!tbaa" in new_code(rewritten(ir))) == is_kept


def test_a_value_that_may_be_poison_is_frozen_before_it_is_tested():
    body = "store double 1.0, ptr %at"
    assert "freeze i64 %n" in rewritten(loop(body))
    assert "freeze" not in rewritten(loop(body, parameters="ptr %p, i64 noundef %n"))


@pytest.mark.parametrize("level", ["O2", "15-O2"])
def test_a_function_that_now_allocates_no_longer_says_that_it_does_not(level):
    ir = to_ir(MATMUL, level)
    after = rewritten(ir, "pack(B,k)")
    [before, header] = (re.search("define.*", text)[0] for text in (ir, after))
    group = re.search(r"attributes #0 = .*", ir)[0]
    assert "@calloc" in after and re.search("memory|argmemonly", group) and "capture" in before
    assert not re.search("#0|memory|argmemonly|capture", header)
    assert header.count("noalias") == 3 and '"target-cpu"' in header
    run_tool("opt-15" if level == "15-O2" else "opt-22", "-disable-output", text=after)


@pytest.mark.parametrize(
    "own", ["void free(void *p) {}", "void *calloc(unsigned long n, unsigned long m) { return 0; }"]
)
def test_no_buffer_comes_from_a_modules_own_allocator(own):
    program = polyloop.read("a.ll", source=to_ir(own + MATMUL, "O2"))
    with pytest.raises(polyloop.Unknown, match="may not be the library's"):
        program.optimize("pack(B,k)")
    result = program.optimize(sizes={"n": 2000})
    assert result.changed and not re.search("call.*@(calloc|free)", result.code.decode())


def test_a_scope_is_not_used_where_new_code_no_longer_declares_it():
    ir = loop(
        "call void @llvm.experimental.noalias.scope.decl(metadata !2)\nstore double 1.0, ptr %at",
        after="!0 = distinct !{!0}\n!1 = distinct !{!1, !0}\n!2 = !{!1}",
    ).replace("ret void", "store double 2.0, ptr %p, !alias.scope !2\nret void")
    assert "!alias.scope" not in rewritten(ir)


def test_rotation_declares_no_scope_twice():
    after = rewritten((CASES / "rotate-copies-a-scope.ll").read_text(), "rotate")
    run_tool("opt-22", "-verify-noalias-scope-decl-dom", "-passes=verify", "-S", text=after)
    assert all(loop.rotated for loop in polyloop.read("a.ll", source=after).natural_loops())


TWO_LOOPS = """
define void @f(ptr %p, i1 %c) {
entry:
  br label %outer
outer:
  br i1 %c, label %inner, label %done
inner:
  %x = load i1, ptr %p, !llvm.access.group !2
  HEADER
  br i1 %x, label %body, label %outer, !llvm.loop !0
body:
  store i1 %c, ptr %p, !llvm.access.group !2
  br i1 %c, label %onwards, label %away
onwards:
  br label %inner
away:
  ret void
done:
  ret void
}
declare void @g()
!0 = distinct !{!0, !1}
!1 = !{!"llvm.loop.mustprogress"}
!2 = distinct !{}
"""


@pytest.mark.parametrize("passes", ["rotate(%inner)", "unify-exits", "unify-exits,rotate"])
def test_a_promise_about_the_outer_loop_does_not_pass_to_the_inner(passes):
    after = rewritten(TWO_LOOPS.replace("HEADER", ""), passes)
    [routine] = parse_module(after.encode(), "a.ll").routines
    assert [hint_of(routine, loop) for loop in routine.graph.loops] == ["!llvm.loop !0", None]


def test_an_access_that_joins_another_iteration_is_no_longer_called_independent():
    after = rewritten(TWO_LOOPS.replace("HEADER", ""), "rotate(%inner)")
    assert [line.split()[0] for line in after.splitlines() if "access.group" in line] == ["store"]


@pytest.mark.parametrize(
    ("instruction", "copies"),
    [
        ("call void @g()", 2),
        ("call void @g() noduplicate", 1),
        ('call void @g() [ "deopt"() ]', 1),
        ('call void @g() "novel"', 1),
        ('call void asm sideeffect "once: call @g(%0)", ""()', 1),
        ("%slot = alloca i32", 1),
    ],
)
def test_rotation_copies_only_what_is_known_to_bear_it(instruction, copies):
    after = rewritten(TWO_LOOPS.replace("HEADER", instruction), "rotate(%inner)")
    assert after.count(instruction.removeprefix("%slot")) == copies
