"""What plain `opt` makes of kernels on a fixed machine: its remarks, and its code.

There is a golden for each form of output. To add a kernel, make an empty file of its name there.
"""

from pathlib import Path

import pytest

import polyloop

EXPERIMENTS = Path(__file__).parents[2] / "experiments"
GOLDENS = sorted((Path(__file__).parent / "golden").glob("*.c"))


@pytest.mark.parametrize("expected", GOLDENS, ids=lambda p: p.stem)
def test_plain_opt(expected, golden):
    kernel = EXPERIMENTS / "kernels" / expected.name
    result = polyloop.read(kernel).optimize(machine=EXPERIMENTS / "machines/zen4.toml")
    remarks = (f"{r.pass_name}: {r.name}: {r.message}" for n in result.nests for r in n.remarks)
    header = "".join(f"// {line}\n" for remark in remarks for line in remark.splitlines())
    golden(expected, header + result.to_c())
    assert not result.changed or polyloop.read(kernel).optimize(result.recipe).code == result.code


@pytest.mark.parametrize(
    ("name", "inner", "passes"),
    [
        ("add_transposed_pow2", "i", "block jam"),
        ("autocorrelation", "lag", "jam"),
        ("channel_gain", "c", ""),
        ("column_variance", "j", "vectorize"),
        ("continued_fraction", "i", "jam"),
        ("elimination", "j", "permute"),
        ("forward_substitution", "j", "vectorize jam"),
        ("grid_paths", "j", "permute"),
        ("markov_forward", "j", "permute"),
        ("min_plus", "k", "vectorize pack block jam"),
        ("row_norms", "j", "jam"),
    ],
)
def test_the_innermost_loop_and_the_passes_that_bring_the_gain(name, inner, passes):
    program = polyloop.read(EXPERIMENTS / f"kernels/{name}.c")
    result = program.optimize(machine=EXPERIMENTS / "machines/zen4.toml")
    assert result.nests[0].order[-1] == inner and result.changed == bool(passes)
    assert all(f"{wanted}(" in result.recipe for wanted in passes.split())
    assert not passes or program.optimize(result.recipe).code == result.code
