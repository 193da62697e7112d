! Sums with a simd reduction inside a parallel one.
subroutine add_up(a, b, n)
  implicit none
  integer :: n, b(n, n), i, j, count
  real(8) :: a(n, n), total
  total = 0
  !$omp target parallel do reduction(+: total) map(to: a) map(tofrom: total)
  do j = 1, n
    !$omp simd reduction(+: total)
    do i = 1, n
      total = total + a(i, j)
    end do
  end do
  count = 0
  !$omp target teams distribute parallel do reduction(+: count) map(to: b)
  do j = 1, n
    !$omp simd reduction(+: count)
    do i = 1, n
      count = count + b(i, j)
    end do
  end do
  if (total /= n * n .or. count /= n * n) error stop 'a sum is wrong'
end subroutine

program simd
  real(8) :: a(100, 100) = 1
  integer :: b(100, 100) = 1
  call add_up(a, b, 100)
end program
