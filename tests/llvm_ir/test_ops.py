"""Instructions as typed values."""

import pytest
from llvm_ir.compiling import loop

import polyloop
from polyloop.languages.llvm.text import ops
from polyloop.languages.llvm.text.header import header
from polyloop.languages.llvm.text.ops import Operand

PAIR = "<2 x double>"
CELL = "getelementptr inbounds ([4 x i8], ptr @to, i64 0, i64 1)"


def parsed(text):
    return ops.parse(text.split()[0], text)


@pytest.mark.parametrize(
    "text, kind, values, flags",
    [
        ("add nuw nsw i32 %a, -1", "i32", ["%a", "-1"], "nsw nuw"),
        ("icmp samesign ult i64 %a, %b", "i1", ["%a", "%b"], "samesign"),
        (f"fcmp fast olt {PAIR} %a, zeroinitializer", "<2 x i1>", ["%a", "zeroinitializer"], "fast"),
        ('sext i8 %"a to b" to i64', "i64", ['%"a to b"'], ""),
        ("ptrtoint ptr inttoptr (i64 1 to ptr) to i32", "i32", ["inttoptr (i64 1 to ptr)"], ""),
        ("select i1 %c, ptr %p, ptr null", "ptr", ["%c", "%p", "null"], ""),
        (f"insertelement {PAIR} poison, double %x, i64 0", PAIR, ["poison", "%x", "0"], ""),
        (f"extractelement {PAIR} %v, i32 1", "double", ["%v", "1"], ""),
        (
            f"shufflevector {PAIR} %a, {PAIR} %b, <3 x i32> <i32 0, i32 3, i32 poison>",
            "<3 x double>",
            ["%a", "%b", "<i32 0, i32 3, i32 poison>"],
            "",
        ),
        ("getelementptr inbounds {i8, i8}, ptr %p, <2 x i64> %k", "<2 x ptr>", ["%p", "%k"], "inbounds"),
        (f"load volatile {PAIR}, ptr {CELL}, align 8", PAIR, [CELL], "volatile"),
        (
            f"call range(i8 0, 9) i32 @f({PAIR} noundef splat (double 1.0), ptr align 4 {CELL}) #1",
            "i32",
            ["splat (double 1.0)", CELL],
            "call range",
        ),
    ],
)  # fmt: skip
def test_operands_flags_and_the_type_of_the_result(text, kind, values, flags):
    op = parsed(text)
    assert (ops.result_type(text), op.values, op.flags) == (kind, values, set(flags.split()))


@pytest.mark.parametrize(
    "text", ["fence seq_cst", "atomicrmw add ptr %p, i32 1 monotonic", "new %x"]
)
def test_any_other_instruction_is_not_understood(text):
    assert isinstance(parsed(text), ops.Unknown)


def test_a_switch_has_its_table():
    op = parsed("switch i8 %x, label %rest [\n    i8 -1, label %a\n    i8 2, label %b\n  ]")
    assert op == ops.Branch(Operand("i8", "%x"), (("-1", "%a"), ("2", "%b")), "%rest")


def test_a_call_has_its_attributes_and_bundles():
    op = parsed(
        f'invoke void (ptr, ...) %f(ptr byval(i8) {CELL}) memory(none) [ "align"(ptr %p, i64 8) ]'
        "\n    to label %next unwind label %pad"
    )
    assert (op.target, op.trailing) == ("%f", {"memory": "memory(none)"})
    assert op.operands[0].attributes == {"byval": "byval(i8)"}
    assert op.bundles == (("align", (Operand("ptr", "%p"), Operand("i64", "8"))),)


def test_a_constant_address_is_parsed_like_an_instruction():
    op = ops.constant(
        "getelementptr inbounds inrange(-16, 8) ({ [3 x ptr] }, ptr @v, i32 0, i32 2)"
    )
    assert (op.element, op.values, op.flags) == ("{ [3 x ptr] }", ["@v", "0", "2"], {"inbounds"})


def test_a_header_numbers_its_unnamed_parameters():
    found = header("define internal fastcc range(i8 0, 2) i32 @f(ptr align 8, i8 %1, i8, ...) #0")
    assert [p.name for p in found.parameters] == ["%0", "%1", "%2"]
    assert (found.result, found.convention, found.is_variadic) == ("i32", "fastcc", True)


def test_a_constant_vector_is_passed_whole_to_a_callee_that_is_inlined():
    helper = f"""define internal void @put(ptr %p, {PAIR} %v) {{
      %x = extractelement {PAIR} %v, i32 1
      store double %x, ptr %p
      ret void
    }}"""
    ir = loop(f"call void @put(ptr %at, {PAIR} <double 1.0, double 2.0>)", after=helper)
    result = polyloop.read("f.ll", source=ir).optimize("unroll(i,2)")
    assert result.changed
    assert result.code.count(f"extractelement {PAIR} <double 1.0, double 2.0>".encode()) > 1
