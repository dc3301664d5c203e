subroutine smooth(mode, n, h, w, x, y)
  integer :: mode, n, h, i, j, k
  real(8) :: w(-h:h), x(n, n), y(n, n)
  if (mode == 0) then
    do j = h + 1, n - h, 2
      do i = n, 1, -1
        do k = -h, h
          y(i, j) = y(i, j) + w(k) * x(i, j + k)
        end do
      end do
    end do
  else
    do i = 1, n
      do j = 1, n
        y(i, j) = 2 * x(i, j) + y(i, j)
      end do
    end do
  end if
end subroutine

program main
  real(8) :: w(5), x(21, 21), y(21, 21)
  call random_init(.true., .true.)
  call random_number(w)
  call random_number(x)
  y = 0
  call smooth(0, 21, 2, w, x, y)
  call smooth(0, 3, 2, w, x, y)
  call smooth(1, 21, 2, w, x, y)
  print '(z16)', y
end program
