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

! A step of a halo exchange: send a buffer, use it in a region, and wait.
subroutine unpack_dummies(two, count) bind(c, name='unpackDummies')
  use iso_c_binding
  real(c_double) :: two(12, 2)
  integer(c_long), value :: count
  integer(c_long) :: i
  do i = 1, count
    call unpack(two(:11, 1), two(:11, 2))
  end do
contains
  subroutine unpack(field, halo)
    real(c_double), dimension(:) :: field, halo
#ifdef _OPENACC
    !$acc update device(halo) async
    !$acc parallel present(field, halo) async
    field(1) = field(1) + halo(1) + 1
    !$acc end parallel
    !$acc wait
#else
    !$omp target update to(halo) nowait depend(out: halo)
    !$omp target map(field, halo) nowait depend(in: halo)
    field(1) = field(1) + halo(1) + 1
    !$omp end target
    !$omp taskwait
#endif
  end subroutine
end subroutine
