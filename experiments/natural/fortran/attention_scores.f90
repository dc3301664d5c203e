subroutine attention_scores(heads, length, depth, q, k, score)
  implicit none
  integer, intent(in) :: heads, length, depth
  real, intent(in) :: q(depth, length, heads), k(depth, length, heads)
  real, intent(out) :: score(length, length, heads)
  real :: dot
  integer :: h, i, j, d
  do h = 1, heads
    do i = 1, length
      do j = 1, length
        dot = 0
        do d = 1, depth
          dot = dot + q(d, i, h) * k(d, j, h)
        end do
        score(j, i, h) = dot * 0.125
      end do
    end do
  end do
end subroutine
