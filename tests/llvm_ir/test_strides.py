"""Fortran's loops that are left alone keep the version for contiguous arrays that flang makes."""

import re
import subprocess

from llvm_ir.test_compiled import needs

import polyloop

SOURCE = """module m
contains
  subroutine add(x, y, z)
    real(8) :: x(:), y(:)
    real(8), optional :: z(:)
    do i = 1, size(x)
      y(i) = y(i) + x(i)
    end do
    do i = 1, size(x)
      if (y(i) > 60) exit
      if (present(z)) z(i) = y(i)
    end do
    y(1) = i
  end subroutine
  subroutine turn(x, y)
    real :: x(:, :), y(:, :)
    do i = 1, size(x, 1)
      do j = 1, size(x, 2)
        y(i, j) = y(i, j) + x(i, j)
      end do
    end do
    where (x > 9) y = y * 3
  end subroutine
end module
program main
  use m
  real(8) :: a(40), b(40), c(40)
  real :: p(9, 9), q(9, 9)
  a = [(i, i = 1, 40)]; b = 2; c = 3; p = reshape([(i, i = 1, 81)], [9, 9]); q = 1
  call add(a, b); call add(a(::2), b, c); call add(a, b(40:1:-1), c); call add(a, b, c); call add(a(:0), b)
  call turn(p, q); call turn(p(::2, :), q); call turn(p(:4, ::2), q(2:, :))
  print *, b, c, q
end program
"""


def test_loops_over_assumed_shapes_get_vectors_and_take_any_strides(tmp_path):
    needs("flang-22")
    (tmp_path / "old.f90").write_text(SOURCE)
    program = polyloop.read(tmp_path / "old.f90")
    result = program.optimize("interchange(i,j),if-long(i,9)", function="turn")
    result.write(tmp_path / "new.ll")
    assert (tmp_path / "new.ll").read_bytes() == result.code
    program.optimize(function="add").write(tmp_path / "same.ll")

    def flang(*arguments):
        return subprocess.check_output(["flang-22", *arguments], cwd=tmp_path, text=True)

    outputs = set()
    for name in "old.f90", "new.ll", "same.ll":
        flang("-O0", name, "-o", "program")
        outputs.add(subprocess.check_output(tmp_path / "program"))
    assert len(outputs) == 1
    for name in "new.ll", "same.ll":
        functions = (tmp_path / name).read_text().split("\ndefine ")
        copies = {re.search(r"@\w+", f)[0]: f.count("freeze i64 %shape.stride") for f in functions}
        assert copies["@_QMmPadd"] == 4 and copies["@_QMmPturn"] >= 4
        optimized = flang("-O2", "-S", "-emit-llvm", "-o", "-", name)
        assert re.search(r"load <\d+ x double>", optimized.partition("@_QMmPturn")[0])
