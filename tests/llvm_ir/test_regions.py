"""The loops of OpenMP's parallel regions in C++ and Fortran are rewritten with their threads."""

import shutil
import subprocess

import pytest

import polyloop

CXX = """#include <cstdio>
static double C[40 * 40], A[40 * 40];
void product(int n, double *c, const double *a) {
#pragma omp parallel for num_threads(3)
  for (int j = 0; j < n; j++)
    for (int i = 0; i < n; i++)
      for (int k = 0; k < n; k++) c[j * n + i] += a[j * n + k] * a[k * n + i];
}
int main() {
  for (int i = 0; i < 1600; i++) A[i] = i % 7;
  product(37, C, A), product(2, C, A), product(0, C, A);
  double sum = 0;
  for (int i = 0; i < 1600; i++) sum += C[i] * i;
  std::printf("%a\\n", sum);
}
"""
FORTRAN = """module m
contains
subroutine product(c, a)
  real(8) :: c(:,:), a(:,:)
  integer :: i, j, k
  !$omp parallel do num_threads(3)
  do j = 1, size(c, 2)
    do i = 1, size(c, 1)
      do k = 1, size(a, 2)
        c(i,j) = c(i,j) + a(i,k) * a(k,j)
      end do
    end do
  end do
end subroutine
end module
program main
  use m
  real(8) :: c(37,37) = 0, a(37,37)
  a = reshape([(mod(i, 7), i = 1, 37 * 37)], [37, 37])
  call product(c, a)
  call product(c(1:9:2, 1:2), a(1:5, 1:5))
  print *, sum(c * a)
end program
"""


COLLAPSED = {
    "collapse(3) reduction(+ : sum)": "for (int a = n; a > 0; a -= 2) for (long b = 0; b < m; b++) for (unsigned c = 1; c <= 3; c++) { sum += a * 7 + b * c; V[a][b][c] += a; }",
    "collapse(2) schedule(monotonic : dynamic, 4) lastprivate(last)": "for (int a = 0; a < n; a++) for (int b = 0; b < 5; b++) { last = a + b; if (b == 2) continue; V[a][b][0] += a; }",
    "collapse(2) schedule(static, 7)": "for (long a = 0; a < n; a++) for (long b = 0; b < m; b++) { long q = b / k; V[a][q][b - q * k] += b; }",
    "collapse(2)": "for (int a = 0; a < n; a++) for (int b = 0; b <= a; b++) V[a][b][1] += omp_get_thread_num();",
}  # fmt: skip


def printed(compiler, file):
    command = [compiler, "-w", "-fopenmp", "-ffp-contract=off", file, "-o", "program"]
    subprocess.run(command, cwd=file.parent, check=True)
    return subprocess.run([file.parent / "program"], capture_output=True, check=True).stdout


def test_boxes_cover_each_share_once(tmp_path):
    if not shutil.which("clang++-22"):
        pytest.skip("clang++-22 is not installed")
    loops = (f"#pragma omp parallel for num_threads(t) {c}\n{n}" for c, n in COLLAPSED.items())
    (tmp_path / "p.cpp").write_text(
        """extern "C" int printf(const char *, ...), omp_get_thread_num();
static unsigned long V[12][12][4], sum;
static int last;
void f(int n, int m, long k, int t) {\nLOOPS\n}
int main() {
  f(11, 7, 3, 4), f(5, 11, 4, 3), f(1, 2, 1, 5), f(3, 0, 2, 2);
  for (int i = 0; i < 576; i++) sum = sum * 31 + V[i / 48][i / 4 % 12][i % 4];
  printf("%lu %d\\n", sum, last);
}""".replace("LOOPS", "\n".join(loops))
    )
    result = polyloop.read(tmp_path / "p.cpp", ["-fopenmp"]).optimize("widen")
    boxed = {nest.function for nest in result.nests if "boxes" in (nest.reason or "")}
    assert len(boxed & {nest.function for nest in result.nests if nest.changed}) >= 3
    (tmp_path / "new.ll").write_bytes(result.code)
    assert printed("clang++-22", tmp_path / "new.ll") == printed("clang++-22", tmp_path / "p.cpp")


@pytest.mark.parametrize("is_collapsed", [False, True])
@pytest.mark.parametrize(
    ("name", "source", "compiler"),
    [("p.cpp", CXX, "clang++-22"), ("p.f90", FORTRAN, "flang-22")],
    ids=["C++", "Fortran"],
)
def test_the_shared_loops_are_part_of_the_nest(name, source, compiler, is_collapsed, tmp_path):
    if not shutil.which(compiler):
        pytest.skip(f"{compiler} is not installed")
    (tmp_path / name).write_text(
        source.replace("(3)", "(3) collapse(2)" if is_collapsed else "(3)")
    )
    program = polyloop.read(tmp_path / name, ["-fopenmp", "-ffp-contract=off"])
    [nest] = (nest for nest in program.nests() if len(nest.loops) == 3 and nest.modelled)
    assert nest.loops == ["j", "i", "k"]
    result = program.optimize("permute(k,j,i),jam(j,2)", function=nest.function)
    assert result.changed
    (tmp_path / "new.ll").write_bytes(result.code)
    assert printed(compiler, tmp_path / "new.ll") == printed(compiler, tmp_path / name)
