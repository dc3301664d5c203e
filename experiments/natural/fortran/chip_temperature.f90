subroutine chip_temperature(steps, rows, cols, first, second, power)
  implicit none
  integer, intent(in) :: steps, rows, cols
  real, intent(inout), target :: first(cols, rows), second(cols, rows)
  real, intent(in) :: power(cols, rows)
  real, pointer, contiguous :: temp(:, :), next(:, :), t(:, :)
  real :: here, vertical, horizontal
  integer :: step, r, c
  temp => first
  next => second
  do step = 1, steps
    do r = 2, rows - 1
      do c = 2, cols - 1
        here = temp(c, r)
        vertical = temp(c, r + 1) + temp(c, r - 1) - 2 * here
        horizontal = temp(c + 1, r) + temp(c - 1, r) - 2 * here
        next(c, r) = here + 0.1 * (power(c, r) + vertical + horizontal + 0.05 * (0.3 - here))
      end do
    end do
    t => temp
    temp => next
    next => t
  end do
end subroutine
