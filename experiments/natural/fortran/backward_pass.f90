subroutine backward_pass(length, states, transition, emission, beta)
  implicit none
  integer, intent(in) :: length, states
  real(8), intent(in) :: transition(states, states), emission(states, length)
  real(8), intent(inout) :: beta(states, length)
  real(8) :: total
  integer :: t, i, j
  do t = length - 1, 1, -1
    do i = 1, states
      total = 0
      do j = 1, states
        total = total + transition(j, i) * emission(j, t + 1) * beta(j, t + 1)
      end do
      beta(i, t) = 4 * total / states
    end do
  end do
end subroutine
