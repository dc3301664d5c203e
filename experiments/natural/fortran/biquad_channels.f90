subroutine biquad_channels(channels, frames, input, output)
  implicit none
  integer, intent(in) :: channels, frames
  real, intent(in) :: input(frames, channels)
  real, intent(out) :: output(frames, channels)
  real :: x, y, z1, z2
  integer :: c, t
  do c = 1, channels
    z1 = 0
    z2 = 0
    do t = 1, frames
      x = input(t, c)
      y = 0.2 * x + z1
      z1 = 0.4 * x + 0.37 * y + z2
      z2 = 0.2 * x - 0.2 * y
      output(t, c) = y
    end do
  end do
end subroutine
