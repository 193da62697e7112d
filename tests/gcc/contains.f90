! gfortran keeps all of these variables in one struct, because the contained procedure uses them.
subroutine solve(given, n)
  implicit none
  integer :: n, i, step
  real(8) :: given(n), a(100), b(100), automatic(n), factor, total
  real(8), allocatable :: c(:)
  integer, save :: unshared(100)
  allocate(c(n), source=1d0)
  a = 1
  factor = 2

  !$acc data copy(a) create(b, automatic) copyin(c, given)
  !$omp target data map(a) map(alloc: b, automatic) map(to: c, given)
  do step = 1, 2
    call prepare()
    total = 0
    !$acc parallel loop reduction(+: total)
    !$omp target teams distribute parallel do reduction(+: total)
    do i = 1, n
      a(i) = factor * b(i) + automatic(i) + c(i) + given(i)
      total = total + a(i)
    end do
  end do
  !$omp target teams distribute parallel do
  do i = 1, 100
    unshared(i) = step
  end do
  !$acc kernels
  !$omp target
  a = a + factor
  !$omp end target
  !$acc end kernels
  !$omp end target data
  !$acc end data
  if (any(a /= 39) .or. total /= 3700 .or. any(unshared /= 3)) error stop
contains
  subroutine prepare()
    total = -1
    !$acc parallel loop
    !$omp target teams distribute parallel do
    do i = 1, n
      b(i) = factor * a(i)
      automatic(i) = c(i) + given(i) - 1 + step
    end do
  end subroutine
end subroutine

program shares
  real(8) :: given(100) = 1
  call solve(given, 100)
end program
