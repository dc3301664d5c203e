"""Vectors of mixed widths, with branches, calls and updates in order."""

import pytest
from generated.lanes import SHAPES, in_vectors, random_program
from llvm_ir.compiling import printed, to_ir
from running import examples, output_of

import polyloop


@pytest.mark.parametrize("seed", range(examples(1)))
def test_generated_loops_keep_their_bits_their_errno_and_their_exceptions(seed):
    source, kernels = random_program(seed, SHAPES)
    result, shapes = in_vectors(polyloop.read("a.c", ["-DFLAGS=1"], source=source), kernels)
    assert set(shapes) == set(SHAPES)
    before = output_of(source, "-DFLAGS=1", "-fno-sanitize=all")
    assert output_of(result.code, "-DFLAGS=1").splitlines() == before.splitlines()


@pytest.mark.parametrize("seed", range(1, 1 + examples(1)))
def test_so_do_they_in_ir(seed, tmp_path):
    """Only `main` reads `errno`, which is hidden as if that were another file."""
    source, kernels = random_program(seed, SHAPES[seed % 2 :: 2])
    ir = to_ir(source, "front-end", "-DFLAGS=0")
    program = polyloop.read("a.ll", source=ir.replace("@__errno_location", "@hidden"))
    result, shapes = in_vectors(program, kernels)
    assert len(shapes) == len(kernels)
    code = result.code.decode().replace("@hidden", "@__errno_location")
    assert printed(code, tmp_path) == printed(ir, tmp_path)
