"""With a fault put into the emitter, reading back costs the nest, and nothing wrong is written."""

from dataclasses import replace
from functools import cache

import pytest
from llvm_ir.compiling import to_ir

import polyloop
from polyloop.languages.language import Misprinted
from polyloop.languages.llvm.emit import builder, splice
from polyloop.languages.llvm.text.module import Module
from polyloop.rewriting.location import lowered

SOURCE = """
double total;
int f(int n, unsigned char *in, int *steps, double A[][64], double B[][64], double C[][64]) {
  int i, j, k = 0;
  for (i = 0; i < n; i++)
    for (j = 0; j < n; j++)
      for (k = 0; k < n; k++)
        C[i][j] -= in[k] + steps[j] / 3 > 9u + n ? A[i][k] * B[j][k] : 0.5;
  return k;
}
void g(double A[64][64]) {
  for (int j = 0; j < 64; j++) for (int i = 0; i < 64; i++) A[i][j] = 0;
}"""
# Each replaces a piece of the instructions that the emitter writes.
FAULTS = {
    "a comparison": ("icmp slt", "icmp sle"),
    "a comparison's sign": ("icmp ugt", "icmp sgt"),
    "an extension": ("zext i8", "sext i8"),
    "a division's sign": ("sdiv i32", "udiv i32"),
    "an operator": ("fsub", "fadd"),
    "a fast-math flag": ("fmul", "fmul reassoc"),
    "a constant": ("5.000000e-01", "2.500000e-01"),
    "a row's length": ("[64 x double]", "[63 x double]"),
    "an element's size": ("getelementptr i32", "getelementptr i16"),
    "a step": ("add nsw", "sub nsw"),
    "a false promise": ("add i32", "add nsw i32"),
    "invalid IR": ("load double", "load float"),
}


@cache
def program():
    return polyloop.read("k.ll", source=to_ir(SOURCE, "O0", "-ffp-contract=off"))


@cache
def plan():
    nest = program().nest("f").optimize("interchange(j,k),tile(i,8)")
    return {nest._source.region: lowered(nest._model)}


def misprint(monkeypatch, old, new):
    add = builder.Builder.add
    monkeypatch.setattr(
        builder.Builder,
        "add",
        lambda self, made: add(self, replace(made, text=made.text.replace(old, new))),
    )


def test_right_code_reads_back_with_all_its_statements():
    caller, kernel = splice.spliced(program()._tree, plan()).readings
    assert caller.problem is None and caller.ran == caller.statements > 2
    assert kernel.problem is None and kernel.ran == kernel.statements > 8


@pytest.mark.parametrize("fault", FAULTS)
def test_a_wrong_instruction_is_found(fault, monkeypatch, internal_errors):
    replacements = plan()
    misprint(monkeypatch, *FAULTS[fault])
    with pytest.raises(Misprinted) as caught:
        splice.splice(program()._tree, replacements)
    assert caught.value.region in replacements


def test_a_wrong_phi_is_found(monkeypatch, internal_errors):
    replacements, restore = plan(), splice.restore_ssa

    def stale(routine):
        """Counters start again in each iteration."""
        routine, blocks = restore(routine), {}
        for name, block in routine.blocks.items():
            phis = (
                replace(p, incoming=dict.fromkeys(p.incoming, "0")) if "k" in p.result else p
                for p in block.phis
            )
            blocks[name] = replace(block, phis=tuple(phis)) if "polyloop" in name else block
        return routine.with_blocks(blocks)

    monkeypatch.setattr(splice, "restore_ssa", stale)
    with pytest.raises(Misprinted):
        splice.splice(program()._tree, replacements)


def test_a_change_outside_the_function_is_found(monkeypatch, internal_errors):
    replacements, written = plan(), Module.written
    monkeypatch.setattr(Module, "written", lambda *a: written(*a).replace(b"@total", b"@other"))
    with pytest.raises(Misprinted, match="rest of the module"):
        splice.splice(program()._tree, replacements)


@pytest.mark.parametrize("fault", ["an operator", "invalid IR"])
def test_a_fault_costs_only_its_nest(fault, monkeypatch, internal_errors):
    misprint(monkeypatch, *FAULTS[fault])
    f, g = program().optimize("widen,interchange").nests
    assert not f.changed and f.remarks[-1].name == "ReadBack"
    assert g.changed
