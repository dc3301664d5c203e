subroutine block_matching(h, w, side, image, patch, error)
  implicit none
  integer, intent(in) :: h, w, side
  real, intent(in) :: image(w + side, h + side), patch(side, side)
  real, intent(out) :: error(w, h)
  real :: total
  integer :: x, y, i, j
  do y = 1, h
    do x = 1, w
      total = 0
      do i = 1, side
        do j = 1, side
          total = total + abs(image(x + j - 1, y + i - 1) - patch(j, i))
        end do
      end do
      error(x, y) = total
    end do
  end do
end subroutine
