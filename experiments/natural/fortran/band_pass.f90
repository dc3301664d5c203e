subroutine band_pass(h, w, image, band)
  implicit none
  integer, intent(in) :: h, w
  real, intent(in) :: image(w, h)
  real, intent(inout) :: band(w, h)
  real, allocatable :: fine(:, :), coarse(:, :)
  integer :: x, y
  allocate(fine(w, h), coarse(w, h))
  do y = 2, h - 1
    do x = 2, w - 1
      fine(x, y) = 0.5 * image(x, y) &
        + 0.125 * (image(x - 1, y) + image(x + 1, y) + image(x, y - 1) + image(x, y + 1))
    end do
  end do
  do y = 3, h - 2
    do x = 3, w - 2
      coarse(x, y) = 0.5 * fine(x, y) &
        + 0.125 * (fine(x - 1, y) + fine(x + 1, y) + fine(x, y - 1) + fine(x, y + 1))
    end do
  end do
  do y = 3, h - 2
    do x = 3, w - 2
      band(x, y) = fine(x, y) - coarse(x, y)
    end do
  end do
end subroutine
