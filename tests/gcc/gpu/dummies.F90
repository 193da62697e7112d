! Seven present assumed-shape arguments, whose bounds and pointers GCC passes as small items.
module kernels
contains
  subroutine add(a, b, c, d, e, f, g, round)
    integer :: a(:), b(:), c(:), d(:), e(:), f(:), g(:), round, i
    !$acc parallel loop present(a, b, c, d, e, f, g)
    !$omp target teams distribute parallel do
    do i = 1, size(a)
      a(i) = a(i) + b(i) + c(i) + d(i) + e(i) + f(i) + g(i) + round
    end do
  end subroutine
end module

program dummies
  use kernels
  integer :: x(256, 7) = 1, round
  !$acc data copy(x)
  !$omp target data map(x)
  do round = 1, 4
    call add(x(:, 1), x(:, 2), x(:, 3), x(:, 4), x(:, 5), x(:, 6), x(:, 7), round)
  end do
  !$omp end target data
  !$acc end data
  if (any(x(:, 1) /= 35)) stop 1
end program
