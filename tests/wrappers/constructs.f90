! Constructs that flang refuses or gets wrong on a device without Ferry's flags.
module constructs
  implicit none
  integer, parameter :: n = 1000
contains
  subroutine critical_sections()
    integer :: i, total, evens, count
    total = 0; evens = 0; count = 0
    !$omp target teams distribute parallel do map(total, evens, count)
    do i = 1, n
      !$omp critical
      total = total + i
      if (mod(i, 2) == 0) then
        !$omp critical (inner)
        evens = evens + 1
        !$omp end critical (inner)
      end if
      !$omp end critical
      !$omp critical
      count = count + 1
      !$omp end critical
    end do
    if (total /= n * (n + 1) / 2 .or. evens /= n / 2 .or. count /= n) error stop 'critical'
  end subroutine

  subroutine complex_atomics()
    complex(8) :: z, before(n)
    integer :: i
    z = 0
    !$omp target teams distribute parallel do map(z)
    do i = 1, n
      !$omp atomic capture
      before(i) = z
      z = z + (1d0, 2d0)
      !$omp end atomic
    end do
    if (z /= n * (1, 2) .or. sum(before) /= n * (n - 1) / 2 * (1, 2)) error stop 'atomic'
  end subroutine

  subroutine ordered_loop()
    integer :: i, counted(0:n)
    counted = 0
    !$omp target parallel do ordered num_threads(4)
    do i = 1, n
      !$omp ordered
      counted(i) = counted(i - 1) + 1
      !$omp end ordered
    end do
    if (counted(n) /= n) error stop 'ordered'
  end subroutine

  subroutine private_on_target()
    integer :: scratch, start, table(4), factor, found, i
    integer, allocatable :: list(:)
    scratch = 1; start = 2; table = 3; factor = 10; list = [4, 5]
    !$omp target private(scratch) firstprivate(start, table, list) map(from: found)
    scratch = 5
    start = start + scratch
    table = table + 1
    list(1) = 0
    found = factor * (start + sum(table) + sum(list))
    !$omp end target
    if (found /= 280 .or. any([scratch, start, table, list] /= [1, 2, 3, 3, 3, 3, 4, 5])) error stop 'private'

    !$omp target teams distribute parallel do firstprivate(start, table) reduction(+: found)
    do i = 1, n
      found = found + factor * start + table(2)
    end do
    if (found /= 280 + 23 * n) error stop 'firstprivate'
  end subroutine

  subroutine private_derived_types()
    type state
      integer :: steps = 5
      integer, allocatable :: work(:)
    end type
    type(state) :: own, copied
    integer :: i, found(8)
    copied%steps = 20
    !$omp target teams distribute parallel do private(own) firstprivate(copied) map(from: found)
    do i = 1, 8
      own%work = [i, 1]
      found(i) = own%steps + sum(own%work) + copied%steps
    end do
    if (any(found /= [(26 + i, i=1, 8)])) error stop 'derived types'
  end subroutine
end module

use constructs
call critical_sections()
call complex_atomics()
call ordered_loop()
call private_on_target()
call private_derived_types()
end
