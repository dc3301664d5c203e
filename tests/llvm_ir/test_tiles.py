"""C++ and Fortran that their authors tiled get the plain nest, as C does."""

import subprocess

import pytest
from llvm_ir.test_compiled import needs

import polyloop

FORTRAN = """subroutine product(n, t, a, b, c)
  integer :: n, t
  real(8) :: a(n, n), b(n, n + 9), c(n, n), piece(t, t)
  do j0 = 1, n, t
    do k0 = 1, n, t
      kn = min(t, n - k0 + 1)
      piece(1:kn, :) = b(k0:k0 + kn - 1, j0:j0 + t - 1)
      do i0 = 1, n, 4
        do j = j0, min(n, j0 + t - 1)
          do k = 1, kn
            do i = i0, min(n, i0 + 3)
              c(i, j) = c(i, j) + a(i, k0 + k - 1) * piece(k, j - j0 + 1)
            end do
          end do
        end do
      end do
    end do
  end do
end subroutine
program main
  real(8) :: a(400), b(400), c(400)
  a = [(1 / real(i, 8), i = 1, 400)]; b = a(400:1:-1); c = 0
  do n = 0, 11
    do it = -1, 7, 2
      if (it > 0 .or. n > 1) call product(n, it, a, b, c)
    end do
  end do
  print '(z16)', c
end program
"""
CXX = """#include <stdio.h>
template <class T> const T &least(const T &a, const T &b) { return b < a ? b : a; }
__attribute__((noinline)) void product(size_t n, size_t t, const double *a, double *c) {
  const double &kept = least(c[0], c[1]), before = kept;
  c[0] = c[1] = c[0] + 1;
  c[2] += kept - before;
  for (size_t i0 = 0; i0 < n; i0 += t)
    for (size_t k0 = 0; k0 < n && k0 < 9; k0 += t) {
      auto end = least(n, i0 + t);
      for (auto i = i0; i < end; ++i)
        for (auto k = k0; k < least(least(n, k0 + t), size_t(9)); ++k) c[i] += a[i * n + k];
    }
}
int main() {
  double a[400];
  for (int i = 0; i < 400; i++) a[i] = 1. / (i + 1);
  for (size_t n = 0; n < 12; n++)
    for (size_t t = 1; t < 8; t += 2) product(n, t, a, a + (n % 2 ? 300 : 3));
  for (double x : a) printf("%a\\n", x);
}
"""


@pytest.mark.parametrize(
    ("compiler", "name", "source", "order"),
    [("flang-22", "tiled.f90", FORTRAN, "j k i"), ("clang++-22", "tiled.cpp", CXX, "i k")],
    ids=["Fortran", "C++"],
)
def test_the_plain_nest_prints_the_same(tmp_path, compiler, name, source, order):
    needs(compiler)
    (tmp_path / name).write_text(source)
    result = polyloop.read(tmp_path / name).optimize("untile", function="product")
    [nest] = result.nests
    assert nest.changed and nest.order == order.split(), nest.remarks
    result.write(tmp_path / "new.ll")
    outputs = []
    for file in name, "new.ll":
        command = [compiler, "-w", "-O0", "-ffp-contract=off", file, "-o", "program"]
        subprocess.run(command, check=True, cwd=tmp_path)
        outputs.append(subprocess.check_output(tmp_path / "program"))
    assert outputs[0] == outputs[1]
