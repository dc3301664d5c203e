"""C++, Fortran and IR get the code that C gets, and what is not rewritten stays as it was."""

import re
import subprocess
from pathlib import Path

import pytest
from cfg.generated_graphs import run_tool
from llvm_ir.compiling import CASES, printed, to_ir
from llvm_ir.test_compiled import needs

import polyloop


def rewritten(name, function, tmp_path, *arguments, passes=None):
    """The result, once it has printed what the source does."""
    compiler = "flang-22" if name.endswith(".f90") else "clang++-22"
    needs(compiler)
    result = polyloop.read(CASES / name).optimize(passes, function=function)
    (tmp_path / "new.ll").write_bytes(result.code)
    modules = ["-J", tmp_path] if compiler == "flang-22" else []
    outputs = []
    for file in CASES / name, tmp_path / "new.ll":
        command = [compiler, "-w", "-O1", "-ffp-contract=off", *modules, file]
        subprocess.run([*command, "-o", tmp_path / "program"], check=True)
        outputs.append(subprocess.check_output([tmp_path / "program", *arguments]))
    assert outputs[0] == outputs[1]
    return result


def passes_of(recipe):
    return re.findall(r"[a-z][a-z-]+", re.sub(r"\(.*?\)", "", recipe))


def test_a_product_in_cxx_gets_the_passes_of_c_and_its_vectors(tmp_path):
    result = rewritten("product.cpp", "product", tmp_path, "77")
    as_c = polyloop.read("product.c", source=(CASES / "product.cpp").read_text())
    assert passes_of(result.recipe) == passes_of(as_c.optimize(function="product").recipe)
    caller, kernel = result.code.decode().split("define internal void @polyloop.kernel")
    assert "polyloop.pays" in caller and "<4 x double>" not in caller.split("declare")[0]
    assert "fmul <4 x double>" in kernel
    assert kernel.splitlines()[0].count("noalias") == 3 and "noinline" in kernel.splitlines()[0]


def test_loops_in_fortran_are_fused_and_their_temporaries_shrunk(tmp_path):
    recipe = rewritten("fusion.f90", "kernel", tmp_path).recipe
    assert "fuse" in recipe and "(sat)" in recipe and "(flux)" in recipe


def test_fortran_s_loops_that_are_left_keep_their_counts_of_trips(tmp_path):
    result = rewritten(
        "untouched.f90", "smooth", tmp_path, passes="interchange@13(i,j),if-long@13(i,9)"
    )
    code = result.code.decode().partition("define void @smooth_")[2].partition("\n}")[0]
    counts = re.findall(r"(\S+) = phi i64", code)
    assert sum(f"icmp sgt i64 {count}, 0" in code for count in counts) == 3 + 2


STAGES = """#include <stdio.h>
#include <stdlib.h>
double *kept;
__attribute__((noinline)) double f(int n, double *in, double *out) {
  double *t = malloc(n * sizeof *t), first = 0, second = 0;
  %s
  for (int i = 0; i < n; i++) { t[i] = in[i] * 3; first += in[i]; %s }
  for (int i = 0; i < n; i++) { out[i] = t[i] + 1; second += t[i]; }
  %s
  return first * 1000 + second;
}
int main(void) {
  double in[40], out[40] = {0};
  for (int i = 0; i < 40; i++) in[i] = i %% 7;
  double result = f(40, in, out);
  printf("%%a %%a %%a\\n", result, out[38], kept ? kept[3] : 0);
}"""


@pytest.mark.parametrize(
    ("parts", "shrinks"),
    [
        (("", "", "if (t) free(t);"), True),
        (("", "", "second += t[1];"), False),
        (("kept = t;", "", ""), False),
        (("", "", "kept = t + 1;"), False),
        (("double *u = t;", "", "if (u[2] > 0) second = 1;"), False),
    ],
)
def test_joined_loops_hand_on_their_values_and_shrink_only_their_own(parts, shrinks, tmp_path):
    ir = to_ir(STAGES % parts, "front-end")
    program = polyloop.read("a.ll", source=ir)
    passes = f"join@{program.nests('f')[0].line},fuse"
    if not shrinks:
        with pytest.raises(polyloop.Refused, match="may be used outside"):
            program.optimize(f"{passes},shrink(t)", function="f")
    result = program.optimize(f"{passes},shrink(t)" if shrinks else passes, function="f")
    assert "join" in result.recipe and "fuse" in result.recipe
    assert printed(result.code.decode(), tmp_path) == printed(ir, tmp_path)


def test_tiles_in_fortran_start_at_the_first_cell():
    """So a strip of a packed panel is one row of vectors, and no lane is loaded by itself."""
    needs("flang-22")
    source = """subroutine product(n, a, b, c)
      integer :: n, i, j, k
      real(8) :: a(n, n), b(n, n), c(n, n)
      do j = 1, n
        do k = 1, n
          do i = 1, n
            c(i, j) = c(i, j) + a(k, i) * b(k, j)
          end do
        end do
      end do
    end"""
    program = polyloop.read("product.f90", source=source)
    code = program.optimize("vectorize(i),pack(a,i,8),block(i,8)").code.decode()
    assert "store <4 x double>" in code and not re.search(r"insertelement.*, i32 [1-3]", code)


def test_the_optimiser_keeps_a_kernel_s_pointers_apart():
    """It would not, had the guard frozen the ones that the loops use."""
    source = """void f(int n, float *a, float *b) {
      for (int i = 0; i < n; i++) a[i] = b[i];
    }"""
    code = polyloop.read("a.ll", source=to_ir(source, "front-end")).optimize("reverse(i)").code
    optimised = run_tool("opt-22", "-O2", "-S", text=code.decode()).stdout
    kernel = optimised.partition("define internal")[2]
    assert "ptrtoint" in kernel and not re.search(r"freeze ptr %[ab]\.in\b|memcheck", kernel)


def test_a_constant_extent_between_two_others_leaves_subscripts_exact():
    needs("flang-22")
    source = """subroutine f(n, m, a)
      real :: a(n, 3, m, 9)
      do l = 2, 9; do k = 1, m; do j = 1, 3; do i = 1, n
        a(i, j, k, l) = a(i, j, k, l - 1)
      end do; end do; end do; end do
    end"""
    [dependence] = polyloop.read("f.f90", source=source).nest("f").dependences()
    assert list(map("".join, dependence.directions)) == ["<==="]


def test_sums_of_products_in_blocks_of_vectors_read_back(tmp_path):
    needs("clang++-22")
    folder = Path(__file__).parents[2] / "experiments"
    text = (folder / "natural" / "training" / "convolution_layer.c").read_text()
    (file := tmp_path / "layer.cpp").write_text(text)
    program = polyloop.read(
        file, ["-ffp-contract=off", "--target=x86_64-linux-gnu", "-march=znver4"]
    )
    recipe = program.optimize(machine=folder / "machines" / "zen4.toml").recipe
    assert {"vectorize", "jam"} <= set(passes_of(recipe))
