subroutine american_option(steps, price, value)
  implicit none
  integer, intent(in) :: steps
  real(8), intent(inout) :: price(0:steps), value(0:steps)
  real(8) :: hold, exercise
  integer :: t, i
  do t = steps - 1, 0, -1
    do i = 0, t
      hold = 0.4999d0 * value(i) + 0.5d0 * value(i + 1)
      price(i) = price(i) * 1.0001d0
      exercise = 0.7d0 - price(i)
      value(i) = max(exercise, hold)
    end do
  end do
end subroutine
