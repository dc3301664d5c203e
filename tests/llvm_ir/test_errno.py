"""`errno` ends as in the source, also for a reader in another module."""

import subprocess

import pytest
from cfg.generated_graphs import run_tool
from llvm_ir.compiling import to_ir

import polyloop

BODIES = {
    "chosen": "double t = sqrt(A[i][j]); B[i][j] = n > 99 ? t : 0;",
    "chosen_by_select": "B[i][j] = pick(n > 99, sqrt(A[i][j]));",
    "unused": "sqrt(A[i][j]); B[i][j] = 1;",
    "one_error": "B[i][j] = sqrt(A[i][j]) + sin(A[i][j]);",
    "two_errors": "B[i][j] = log(A[i][j]);",
    "in_a_helper": "B[i][j] = both(A[i][j]);",
}
KERNELS = """#include <math.h>
extern double A[9][9], B[9][9];
static double pick(int c, double x) { return c ? x : 0; }
__attribute__((noinline)) static double both(double x) { return sqrt(x) + exp(1000 - 1000 * x); }
""" + "\n".join(
    f"void {name}(int n) {{ for (int j = 0; j < n; j++) for (int i = 0; i < n; i++) {{ {body} }} }}"
    for name, body in BODIES.items()
)
CALLS = "".join(f'void {f}(int); errno = 0; {f}(9); printf("%d ", errno);' for f in BODIES)
READER = f"""#include <errno.h>
#include <stdio.h>
double A[9][9], B[9][9];
int main(void) {{ for (int k = 0; k < 81; k++) A[k / 9][k % 9] = 1; A[0][8] = -1; A[8][0] = 0; {CALLS} }}"""


@pytest.mark.parametrize("level", ["front-end", "O1"])
def test_a_reader_in_another_module_finds_the_same_errno(level, tmp_path):
    ir = to_ir(KERNELS, level)
    program = polyloop.read("k.ll", source=ir)
    for name in ("two_errors", "in_a_helper"):
        nest = program.nest(name)
        with pytest.raises(polyloop.Unknown, match="-fno-math-errno"):
            nest.interchange(*nest.loops)
    result = program.optimize("interchange,widen,unroll")
    assert all(nest.changed for nest in result.nests)
    (tmp_path / "reader.c").write_text(READER)
    printed = []
    for code in (ir, result.code.decode()):
        (tmp_path / "k.ll").write_text(code)
        files = tmp_path / "k.ll", tmp_path / "reader.c"
        run_tool("clang-22", "-w", *files, "-lm", "-o", tmp_path / "run", text="")
        printed.append(subprocess.check_output(tmp_path / "run").split())
    assert printed[0] == printed[1] and b"0" not in printed[0]


def test_the_flag_waives_it():
    program = polyloop.read("k.ll", source=to_ir(KERNELS, "front-end", "-fno-math-errno"))
    assert program.nest("two_errors").interchange("j", "i").changed


def test_a_guarded_division_stays_guarded():
    source = """void f(int n, double d, double A[9][9]) {
      for (int j = 0; j < n; j++) for (int i = 0; i < n; i++) A[i][j] = d != 0 ? 1 / d : 0; }"""
    code = polyloop.read("k.ll", source=to_ir(source, "O0")).nest().interchange("j", "i").code()
    blocks = [block for block in code.decode().split("\n\n") if block.startswith("polyloop.")]
    assert [b.startswith("polyloop.then") for b in blocks if "fdiv" in b] == [True]
