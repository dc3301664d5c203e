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


@pytest.mark.parametrize(
    ("name", "source", "compiler"), [("p.cpp", CXX, "clang++-22"), ("p.f90", FORTRAN, "flang-22")]
)
def test_the_shared_loop_is_part_of_the_nest(name, source, compiler, tmp_path):
    if not shutil.which(compiler):
        pytest.skip(f"{compiler} is not installed")
    (tmp_path / name).write_text(source)
    program = polyloop.read(tmp_path / name, ["-fopenmp", "-ffp-contract=off"])
    [nest] = (nest for nest in program.nests() if len(nest.loops) == 3)
    assert nest.loops == ["j", "i", "k"]
    result = program.optimize("permute(k,j,i),jam(j,2)", function=nest.function)
    assert result.changed
    (tmp_path / "new.ll").write_bytes(result.code)

    def printed(file):
        command = [compiler, "-w", "-fopenmp", "-ffp-contract=off", file, "-o", "program"]
        subprocess.run(command, cwd=tmp_path, check=True)
        return subprocess.run([tmp_path / "program"], capture_output=True, check=True).stdout

    assert printed("new.ll") == printed(name)
