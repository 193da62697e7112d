! A failed `present`, whose message must name this file, the line and the array.
program absent
  implicit none
  real, allocatable :: pressure(:)
  allocate(pressure(25))
  !$omp target update from(present: pressure)
end program
