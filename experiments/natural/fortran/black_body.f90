subroutine black_body(n, t, area, power)
  implicit none
  integer, intent(in) :: n
  real(8), intent(in) :: t(n), area(n)
  real(8), intent(out) :: power(n)
  real(8), allocatable :: square(:), flux(:)
  integer :: i
  allocate(square(n), flux(n))
  do i = 1, n
    square(i) = t(i) * t(i)
  end do
  do i = 1, n
    flux(i) = 5.67d-8 * square(i) * square(i)
  end do
  do i = 1, n
    power(i) = area(i) * flux(i)
  end do
end subroutine
