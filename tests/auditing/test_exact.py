"""The two independent sides of an audit: the model of addresses, and the interpreter."""

import ctypes
from collections import Counter
from itertools import combinations_with_replacement, count, islice, product

import llvmlite.binding as llvm
import pytest
from llvm_ir.compiling import CASES, loop
from running import examples

import polyloop
from polyloop.auditing.answers import Answer, answers
from polyloop.auditing.pairs import Accesses
from polyloop.interpret.arithmetic import Unsure
from polyloop.interpret.interpreter import run
from polyloop.languages.llvm.read.source import Source
from polyloop.languages.llvm.text.parse import parse_module
from polyloop.languages.llvm.text.syntax import bits_of
from polyloop.nest import sets
from polyloop.processes import isolated
from polyloop.sketch import ir
from polyloop.sketch.drawing import drawn
from polyloop.sketch.nests import SIZES, Cell, Loop, counters, every
from polyloop.sketch.steering import Dice
from polyloop.sketch.traits import traits


def parsed(text):
    return parse_module(text.encode(), "a.ll")


def points(deltas):
    found = []
    deltas.foreach_point(lambda point: found.append(tuple(sets.coordinates(point, sets.SET))))
    return set(found)


PLAIN = {
    "a loop that counts down",
    "a subscript of two counters",
    "accesses of different widths",
    "an address that a loop does not change",
    "narrow or wrapping counters",
}


def is_plain(sketch):
    """One perfect nest, whose accesses depend on no input."""
    is_fixed = sketch.row and counters(sketch).isdisjoint(SIZES)
    is_small = len(sketch.body) == 1 and len(every(Cell, sketch)) <= 3
    return is_fixed and is_small and traits(sketch) <= PLAIN and len(every(Loop, sketch)) <= 3


def test_the_iterations_that_meet_are_those_of_a_run():
    counts, sketches = Counter(), (drawn(Dice(5, number)) for number in count())
    plain = filter(is_plain, sketches)
    mixed = (s for s in plain if len({cell.bits for cell in every(Cell, s)}) > 1)
    sketches = [*islice(plain, examples(36)), *islice(mixed, examples(4))]
    module = parsed(ir.module([ir.to_ir(s, f"f{at}") for at, s in enumerate(sketches)]))
    for sketch, routine in zip(sketches, module.routines, strict=True):
        accesses = Accesses(Source(module, False), routine)
        depth = len(every(Loop, sketch))
        box = list(product(range((22, 12, 9)[depth - 1]), repeat=depth))
        try:
            seen = run(
                module, routine, {}, set(product((s.line for s in accesses.sites), box))
            ).seen
        except Unsure:
            continue
        touching = {site: {} for site in accesses.sites}
        for site in accesses.sites:
            size = bits_of(site.instruction.op.type) // 8
            for numbers in (numbers for numbers in box if (site.line, numbers) in seen):
                name, start = seen[site.line, numbers]
                for byte in range(start, start + size):
                    touching[site].setdefault((name, byte), []).append(numbers)
        for first, second in combinations_with_replacement(accesses.sites, 2):
            real = {
                tuple(b - a for a, b in zip(one, other, strict=True))
                for cell, own in touching[first].items()
                for one, other in product(own, touching[second].get(cell, ()))
            }
            meeting = accesses.meetings(first, second)
            assert points(meeting.deltas(meeting.sure)) == real, ir.to_ir(sketch, "f")
            counts["met" if real else "apart"] += first is not second
        counts["narrow"] += sketch.bits < 64
        counts["mixed"] += len({cell.bits for cell in every(Cell, sketch)}) > 1
    assert min(counts["met"], counts["apart"]) >= 8 and counts["narrow"] and counts["mixed"], counts


OPERATIONS = [
    *(f"{op}{flag}" for op in ("add", "sub", "mul", "shl") for flag in ("", " nsw", " nuw")),
    *("sdiv", "udiv", "srem", "urem", "lshr", "ashr", "and", "or", "xor", "sdiv exact"),
    *("icmp slt", "icmp ult", "icmp sge", "icmp eq"),
]


def test_the_interpreter_computes_what_llvms_code_does():
    texts = (
        f"define i64 @f{at}(i8 %a, i8 %b) {{\n%c = {operation} i8 %a, %b\n"
        f"%d = {'sext' if at % 2 else 'zext'} {'i1' if 'icmp' in operation else 'i8'} %c to i64\n"
        "ret i64 %d\n}"
        for at, operation in enumerate(OPERATIONS)
    )
    module, counts = parsed(text := "\n".join(texts)), Counter()
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    machine = llvm.Target.from_default_triple().create_target_machine()
    engine = llvm.create_mcjit_compiler(llvm.parse_assembly(text), machine)
    signature = ctypes.CFUNCTYPE(ctypes.c_uint64, ctypes.c_int8, ctypes.c_int8)
    for routine, a, b in product(module.routines, (-128, -7, 0, 6, 127), (-128, -2, 1, 3, 100)):
        result = run(module, routine, {"%a": a, "%b": b}).result
        counts[result is None] += 1
        assert result in (None, signature(engine.get_function_address(routine.name))(a, b))
    assert counts[False] > 450 and counts[True] > 100, counts


@pytest.mark.parametrize(
    ("body", "why"),
    [
        ("%a = add nsw i8 127, 1\n%q = getelementptr i8, ptr %p, i8 %a", "not there"),
        ("%a = sub nuw i8 0, 1\n%q = getelementptr i8, ptr %p, i8 %a", "not there"),
        ("%a = or disjoint i8 3, 1\n%q = getelementptr i8, ptr %p, i8 %a", "not there"),
        ("%q = getelementptr i8, ptr @g, i64 %i", "not there"),
        ("%a = getelementptr inbounds i8, ptr @g, i64 9\n%q = getelementptr i8, ptr %a, i64 -9", "not there"),
        ("%a = udiv i64 1, %i\n%q = getelementptr i8, ptr %p", "divide by zero"),
        ("%q = getelementptr i8, ptr @c", "promise"),
        ("call void @llvm.trap()\n%q = getelementptr i8, ptr %p", "`llvm.trap`"),
    ],
)  # fmt: skip
def test_a_run_that_may_be_undefined_proves_nothing(body, why):
    after = "@g = global [2 x i8] zeroinitializer\n@c = constant i8 0\ndeclare void @llvm.trap()"
    module = parsed(loop(f"{body}\nstore i8 0, ptr %q", after=after))
    with pytest.raises(Unsure, match=why):
        run(module, module.defined["f"], {"%n": 3})


@pytest.mark.parametrize("attribute", ["noalias", "byval(double)", "align 16"])
def test_arguments_overlap_only_if_they_may(attribute):
    module = parsed(loop("store i8 0, ptr %at", parameters=f"ptr {attribute} %p, ptr %q, i64 %n"))
    with pytest.raises(Unsure, match=attribute[:5]):
        run(module, module.defined["f"], {"%q": ("%p", 8)})


def test_code_that_is_rewritten_for_a_32_bit_target_stores_the_same():
    before = (CASES / "pointers-32-bit.ll").read_text()
    before = before.replace("store i32 1,", "%v = trunc i64 %j to i32\nstore i32 %v,")
    after = polyloop.read("a.ll", source=before).nest().interchange("i", "j").code().decode()
    old, new = (run(m, m.defined["f"], {}) for m in map(parsed, (before, after)))
    assert old.sights == new.sights and len(old.memory.cells) == 64 * 64
    assert list(old.memory.cells) != list(new.memory.cells)


def test_llvms_answers_are_read_in_each_releases_spelling():
    said = "consistent flow [-2 S p=>|<]!", "anti [(2 * (1 + %n)) <>] splitable!", "none!", "novel!"
    pairs = (
        f"Src:  store i8 0, ptr %p --> Dst:  %v = load i8, ptr %p\n  da analyze - {s}\n"
        for s in said
    )
    call = "Src:  call void @g() --> Dst:  call void @g()\n  da analyze - confused!\n"
    found = answers(f"'Dependence Analysis' for function 'f':\n{call}{''.join(pairs)}")["f"]
    assert [a.levels for a in found[:3]] == [(-2, "<=>", "=>"), ("", "<>"), None]
    assert found[3:] == [None]


def test_work_that_does_not_end_is_stopped():
    assert isolated(lambda: sum(iter(int, 1)), 0.05) is None
    assert isolated(lambda: 7, 5) == 7


def test_a_distance_that_is_a_formula_is_not_called_equal():
    module = parsed(
        loop("store i8 0, ptr %at\n%q = getelementptr i8, ptr %at, i64 8\nload i8, ptr %q").replace(
            "getelementptr", "getelementptr inbounds"
        )
    )
    accesses = Accesses(Source(module, False), module.defined["f"])
    given = Answer("flow [-1]", (-1,)), Answer("flow [%n]", ("",))
    exact, formula = (accesses.judged(*accesses.sites, answer, "") for answer in given)
    assert (exact.verdict, formula.verdict) == ("equal", "unknown") and "formula" in formula.note
