"""What holds for each loop alone, but not once loops are joined or moved into a kernel."""

import subprocess

from cfg.generated_graphs import run_tool
from llvm_ir.compiling import to_ir
from llvm_ir.test_compiled import needs

import polyloop


def printed(ir, folder):
    """Optimised, so that an undefined value shows."""
    run_tool("clang-22", "-w", "-O2", "-x", "ir", "-", "-o", folder / "program", text=ir)
    return subprocess.check_output([folder / "program"], text=True, timeout=20)


def lines_of(program):
    return [nest.line for nest in program.nests("f")]


def test_a_later_nest_gets_a_value_from_between_joined_loops(tmp_path):
    source = """#include <stdio.h>
    void f(int n, double *restrict t, double *restrict out, int *restrict given) {
      for (int i = 0; i < n; i++) t[i] = i;
      int k = *given, m;
      for (int j = 0; m = k + 1, j < n; j++) out[j] = t[j];
      putchar('=');
      for (int a = 0; a < 9; a++) out[a] += m;
    }
    int main(void) { double t[20], out[20]; int k = 5; f(20, t, out, &k); printf("%g", out[1]); }"""
    program = polyloop.read("a.ll", source=to_ir(source, "front-end"))
    first, _, last = lines_of(program)
    result = program.optimize(f"join@{first},fuse@{first}(i,j),reverse@{last}(a)", function="f")
    assert "fuse" in result.recipe and "reverse" in result.recipe
    assert printed(result.code.decode(), tmp_path) == "=7"


def test_loops_are_not_joined_if_their_order_decides_errno():
    source = """#include <math.h>
    void f(int n, double *restrict in, double *restrict a, double *restrict b) {
      for (int i = 0; i < n; i++) a[i] = sqrt(in[i]);
      for (int i = 0; i < n; i++) b[i] = %s(in[i]);
    }"""
    for second, nests in ("exp", 2), ("sqrt", 1):
        program = polyloop.read("a.ll", source=to_ir(source % second, "front-end"))
        assert len(lines_of(program.joined())) == nests


def test_types_keep_nothing_apart_from_an_untyped_load_between_loops():
    needs("clang++-22")
    source = """typedef long __attribute__((may_alias)) any;
    extern "C" long f(int n, int *at, double *a, double *__restrict b, %s *p) {
      for (int i = 0; i < n; i++) a[at[i]] = i + 1;
      long x = *p;
      for (int i = 0; i < n; i++) b[i] = x;
      return x;
    }"""
    for kind, nests in ("any", 2), ("long", 1):
        assert len(lines_of(polyloop.read("a.cpp", source=source % kind).joined())) == nests


def test_a_kernel_may_test_a_pointer_that_its_loops_do_not_use(tmp_path):
    source = """#include <stdio.h>
    long f(int n, long *a, long *b, long *p) {
      for (int i = 0; i < n; i++) a[i] = i + 1;
      long x = *p;
      for (int i = 0; i < n; i++) b[i] = a[i] * 2;
      return x;
    }
    long a[9], b[9], c = 3;
    int main(void) { printf("%ld ", f(9, a, b, b + 5)); printf("%ld", f(9, a, b, &c)); }"""
    program = polyloop.read("a.ll", source=to_ir(source, "front-end"))
    result = program.optimize(f"join@{lines_of(program)[0]},fuse(i)", function="f")
    assert b"@polyloop.kernel" in result.code
    assert printed(result.code.decode(), tmp_path) == "0 3"


def test_a_count_of_trips_is_not_taken_from_inside_a_rewritten_loop(tmp_path):
    source = """#include <stdio.h>
    __attribute__((noinline)) long f(long n, long start, long *restrict a) {
      long end, sum = 0;
      for (long j = 0; end = n * 2 + start, j < n; j++) a[j] = j;
      for (long k = start; k < end; k++) sum += k;
      return sum;
    }
    int main(void) { long a[5]; printf("%ld", f(5, 1, a)); }"""
    ir = to_ir(source, "front-end").replace("DW_LANG_C11", "DW_LANG_Fortran95")
    result = polyloop.read("a.ll", source=ir).optimize("reverse(j)", function="f")
    assert "Fortran" in ir and "reverse" in result.recipe
    assert printed(result.code.decode(), tmp_path) == "55"
