! The other file of each program defines `exercise`.
program main
  use compared
  use exercises
  implicit none
  integer :: round
  call begin_checks()
  do round = 1, rounds
    call begin_round(round)
    call exercise()
    call remember_host()
    !$omp target map(to: round)
    call begin_round(round)
    call exercise()
    !$omp end target
    call compare_with_host(round)
  end do
end program
