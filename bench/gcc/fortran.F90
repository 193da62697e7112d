! The region over seven arrays, as assumed-shape dummy arguments.
subroutine increment_dummies(seven, count) bind(c, name='incrementDummies')
  use iso_c_binding
  real(c_double) :: seven(12, 7)
  integer(c_long), value :: count
  integer(c_long) :: i
  do i = 1, count
    call increment(seven(:11, 1), seven(:11, 2), seven(:11, 3), seven(:11, 4), seven(:11, 5), seven(:11, 6), seven(:11, 7))
  end do
contains
  subroutine increment(a, b, c, d, e, f, g)
    real(c_double), dimension(:) :: a, b, c, d, e, f, g
#ifdef _OPENACC
    !$acc parallel copy(a, b, c, d, e, f, g)
#else
    !$omp target map(a, b, c, d, e, f, g)
#endif
    a(1) = a(1) + 1
    b(1) = b(1) + 1
    c(1) = c(1) + 1
    d(1) = d(1) + 1
    e(1) = e(1) + 1
    f(1) = f(1) + 1
    g(1) = g(1) + 1
#ifdef _OPENACC
    !$acc end parallel
#else
    !$omp end target
#endif
  end subroutine
end subroutine
