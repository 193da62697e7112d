! The region reaches its variables through their block, whichever of them are mapped.
subroutine step()
  implicit none
  real(8) :: a(100), b(100), scale
  integer :: i, n
  common /state/ a, b, scale, n
  !$omp target teams distribute parallel do
  do i = 1, n
    b(i) = b(i) + scale * a(i)
  end do
end subroutine

program commons
  implicit none
  real(8) :: a(100), b(100), scale
  integer :: n
  common /state/ a, b, scale, n
  a = 1
  b = 0
  n = 100

  scale = 2
  !$omp target data map(a, b)
  call step()
  !$omp end target data
  if (any(b /= 2)) error stop 1

  scale = 3
  !$omp target data map(to: a)
  call step()
  !$omp end target data
  if (any(b /= 5)) error stop 2

  scale = 4
  !$omp target data map(b)
  call step()
  !$omp end target data
  call step()
  if (any(b /= 13)) error stop 3
end program
