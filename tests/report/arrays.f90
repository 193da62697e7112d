program arrays
  implicit none
  real(8), allocatable :: a(:), b(:, :, :)
  integer :: i, step
  allocate(a(1000), b(1000, 1, 1))
  a = 1
  b = 2
  !$omp target enter data map(to: b)
  do step = 1, 5
    !$omp target teams distribute parallel do map(tofrom: a(1:1000))
    do i = 1, 1000
      a(i) = a(i) + b(i, 1, 1)
    end do
  end do
  !$omp target exit data map(delete: b)
  if (any(a /= 11)) error stop
end program
