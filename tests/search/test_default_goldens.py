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
