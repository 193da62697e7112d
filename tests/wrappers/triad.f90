program triad
  use omp_lib
  implicit none
  real(8) :: a(1000), b(1000)
  integer :: i
  call random_number(b)
  !$omp target teams distribute parallel do map(from: a) map(to: b)
  do i = 1, 1000
    a(i) = b(i)**2 + exp(b(i)) + omp_get_team_num()
  end do
  print *, sum(a)
end program
