"""What plain `opt` makes of each kernel on a fixed machine: its remarks, and its code."""

from pathlib import Path

import pytest

import polyloop
from polyloop import limits

EXPERIMENTS = Path(__file__).parents[2] / "experiments"


@pytest.mark.parametrize("kernel", sorted(EXPERIMENTS.glob("kernels/*.c")), ids=lambda p: p.stem)
def test_plain_opt(kernel, golden, monkeypatch):
    # A slow host must not cut the search short.
    monkeypatch.setattr(limits, "SECONDS", 600.0)
    result = polyloop.read(kernel).optimize(machine=EXPERIMENTS / "machines/zen4.toml")
    remarks = (f"{r.pass_name}: {r.name}: {r.message}" for n in result.nests for r in n.remarks)
    header = "".join(f"// {line}\n" for remark in remarks for line in remark.splitlines())
    golden(Path(__file__).parent / "golden" / kernel.name, header + result.to_c())
    assert not result.changed or polyloop.read(kernel).optimize(result.recipe).code == result.code
