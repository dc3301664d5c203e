subroutine acoustic_staggered(steps, h, w, p, vx, vy)
  implicit none
  integer, intent(in) :: steps, h, w
  real, intent(inout) :: p(w, h), vx(w, h), vy(w, h)
  integer :: t, x, y
  do t = 1, steps
    do y = 1, h - 1
      do x = 1, w - 1
        vx(x, y) = vx(x, y) - 0.3 * (p(x + 1, y) - p(x, y))
        vy(x, y) = vy(x, y) - 0.3 * (p(x, y + 1) - p(x, y))
      end do
    end do
    do y = 2, h
      do x = 2, w
        p(x, y) = p(x, y) - 0.3 * (vx(x, y) - vx(x - 1, y) + vy(x, y) - vy(x, y - 1))
      end do
    end do
  end do
end subroutine
