"""Nests that are read from IR, against the same nests read from C."""

import re

import pytest
from llvm_ir.compiling import ROOT, printed, to_ir
from llvm_ir.generated_nests import random_program
from running import SCALE
from snippets import directions

import polyloop

KERNELS = sorted((ROOT / "experiments" / "kernels").glob("*.c"))
TRAPS = sorted((ROOT / "tests" / "traps").glob("*.c"))
LEVELS = ["front-end", "O2", "15-O0", "O1", "15-O2"]
# The optimiser deletes a store to the first, and makes two versions of the second's inner loop.
REWORKED = {"column_variance", "column_scan"}


def sample(files, every):
    """Each file at each level with POLYLOOP_SCALE; otherwise some files, at one level each."""
    if SCALE > 1:
        cases = [(file, level) for file in files for level in LEVELS]
    else:
        cases = [(file, LEVELS[at % len(LEVELS)]) for at, file in enumerate(files[::every])]
    return [pytest.param(file, level, id=f"{file.stem}-{level}") for file, level in cases]


def from_c(source, level, *flags):
    return polyloop.read("input.ll", source=to_ir(source, level, *flags))


def array_directions(nest):
    arrays = {array.pattern.split("[")[0] for array in nest._model.arrays if array.strides}
    return {key: vectors for key, vectors in directions(nest).items() if key[1] in arrays}


@pytest.mark.parametrize(("file", "level"), sample(KERNELS, 3))
def test_kernels_have_the_dependences_and_the_order_of_their_c(file, level):
    if file.stem in REWORKED and level not in ("front-end", "15-O0"):
        pytest.skip("the optimiser has changed which accesses there are")
    ours, theirs = from_c(file.read_text(), level).nest(), polyloop.read(file).nest()
    assert array_directions(ours) == array_directions(theirs)
    assert ours.optimize("interchange").order == theirs.optimize("interchange").order


@pytest.mark.parametrize(("file", "level"), sample(TRAPS, 1))
def test_traps_print_the_same(file, level, tmp_path):
    source = file.read_text()
    ir = to_ir(source, level, "-fno-inline")
    result = polyloop.read("trap.ll", source=ir).optimize(function="kernel")
    if result.changed:
        assert printed(result.code.decode(), tmp_path) == printed(ir, tmp_path)
    if "profitable: yes" in source:
        assert any(nest.order != nest.loops for nest in result.nests)


@pytest.mark.parametrize("level", ["front-end", "O2"])
def test_generated_nests_compute_the_same_after_a_pipeline(level, tmp_path):
    ir = to_ir(random_program(2, 5, "double"), level)
    result = polyloop.read("nests.ll", source=ir).optimize("interchange,scalarize,widen,rotate")
    assert result.changed
    assert printed(result.code.decode(), tmp_path) == printed(ir, tmp_path)


@pytest.mark.parametrize(
    ("statement", "flow"),
    [
        ("A[i][0] += B[i][j];", {"=<"}),  # kept in a register
        ("A[i][j] = A[i][j - 1] * 2;", {"=<"}),  # carried to the next iteration
        ("A[i][j - 1] = 0;", None),  # memset
        ("A[i][j] = A[i - 1][j + 1] + 1;", {"<>"}),  # one byte offset for both subscripts
    ],
)
def test_the_optimisers_scalars_and_idioms_are_arrays_again(statement, flow):
    source = f"""double A[90][80], B[90][80];
        void f(int n, int m) {{
          for (int i = 1; i < n; i++) for (int j = 1; j < m; j++) {statement}
        }}"""
    nest = from_c(source, "O2").nest()
    assert len(nest.order) == 2
    assert directions(nest).get(("flow", "A")) == flow
    assert {array for _, array in directions(nest)} <= {"A"}


@pytest.mark.parametrize("index", ["sub nsw i64 0, %i", "load i64, ptr %where"])
def test_a_byte_offset_may_reach_any_field(index):
    """The store looks like one to `second[index - 1]`, but `first[7 + index]` is the same."""
    ir = f"""
        %pair = type {{ [8 x double], [8 x double] }}
        define void @f(ptr noalias %p, ptr noalias %indices, i64 %k) {{
        entry:
          %s = getelementptr %pair, ptr %p, i64 %k
          br label %loop
        loop:
          %i = phi i64 [ 0, %entry ], [ %next, %loop ]
          %where = getelementptr i64, ptr %indices, i64 %i
          %index = {index}
          %moved = getelementptr double, ptr %s, i64 %index
          %target = getelementptr i8, ptr %moved, i64 56
          %source = getelementptr double, ptr %s, i64 %i
          %v = load double, ptr %source
          store double %v, ptr %target
          %next = add nsw i64 %i, 1
          %more = icmp slt i64 %next, 8
          br i1 %more, label %loop, label %done
        done:
          ret void
        }}"""
    nest = polyloop.read("fields.ll", source=ir).nest()
    assert "flow" in {dependence.kind for dependence in nest.dependences()}


def test_a_subscript_from_data_may_reach_any_row():
    """Here the offset of 78 elements reads as one row less two. No scan can bound the entry."""
    source = """double A[90][80];
        void f(int n, long *restrict at) {
          for (int i = 0; i < n; i++) A[i][at[at[i]] + 78] = A[i][0] + 1;
        }"""
    assert "<" in directions(from_c(source, "O2").nest())["output", "A"]


def test_counters_have_the_sources_names_or_else_their_headers():
    source = "void f(int n, int *a) { for (int row = 0; row < n; row++) a[row] += row; }"
    assert from_c(source, "O0").nest().loops == from_c(source, "O2").nest().loops == ["row"]
    bare = from_c(source, "O2", "-g0")
    assert bare.nest().loops == [loop.header for loop in bare.natural_loops()]
    assert re.match(r"for \(long i\d+ = 0;", bare.nest().to_c())


def test_generated_loops_are_left_alone_next_time():
    source = (ROOT / "examples" / "matmul.c").read_text()
    once = from_c(source, "O2").optimize("interchange")
    assert once.changed and not once.program().optimize("interchange").changed
