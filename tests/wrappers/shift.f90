function shift(x) bind(c)
  use iso_c_binding
  use omp_lib
  implicit none
  real(c_double), value :: x
  real(c_double) :: shift, y
  character(32) :: text
  !$omp target map(to: x) map(from: y)
  y = merge(0d0, x + cos(x - x), logical(omp_is_initial_device()))
  !$omp end target
  ! This needs Fortran's own library, which a link by the C++ compiler has to be told of.
  write (text, *) y
  read (text, *) shift
end function
