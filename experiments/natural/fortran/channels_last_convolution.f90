subroutine channels_last_convolution(h, w, ins, outs, input, filter, output)
  implicit none
  integer, intent(in) :: h, w, ins, outs
  real, intent(in) :: input(ins, w + 2, h + 2), filter(ins, 3, 3, outs)
  real, intent(out) :: output(outs, w, h)
  real :: total
  integer :: x, y, o, fx, fy, c
  do y = 1, h
    do x = 1, w
      do o = 1, outs
        total = 0
        do fy = 1, 3
          do fx = 1, 3
            do c = 1, ins
              total = total + input(c, x + fx - 1, y + fy - 1) * filter(c, fx, fy, o)
            end do
          end do
        end do
        output(o, x, y) = max(total, 0.0)
      end do
    end do
  end do
end subroutine
