! A firstprivate variable starts with the host's value, also where the device has another, which it leaves alone.
module variables
  implicit none
  type pair
    real(8) :: x, y
  end type
  type(pair) :: point
  complex(8) :: z
  integer :: table(3), seen(5)
  integer, allocatable :: list(:)
  integer, pointer :: shared(:)
contains
  ! flang refuses the clause in a scope where any other directive maps the variable.
  subroutine look_and_overwrite()
    !$omp target firstprivate(point, z, table, list, shared)
    seen = [int(point%y), int(z), table(2), list(1), lbound(list)]
    point%y = -1; z = -1; table = -1; list = -1
    shared(1) = shared(1) + 1
    !$omp end target
  end subroutine
end module

program firstprivate
  use checks
  use variables
  implicit none
  integer :: round, i
  call begin_checks()
  allocate (list(-1:1), shared(2))
  point = pair(1, 1); z = 1; table = 1; list = 1; shared = 1

  !$omp target enter data map(to: point, z, table, list, shared) map(alloc: seen)
  do round = 2, 4
    point%y = round; z = round; table(2) = round; list(1) = round
    call look_and_overwrite()
    !$omp target update from(seen)
    call check(all(seen == [round, round, round, round, -1]), 'a region gets the values of the host')
    call check(sum_of(table) == 5 * (round + 2), 'so it does of an assumed-shape argument')
  end do
  !$omp target map(tofrom: list)
  list(0) = list(0) + 10
  !$omp end target
  !$omp target exit data map(from: point, z, table, list, shared) map(delete: seen)
  call check(point%y == 1 .and. z == 1 .and. all(table == 1) .and. all(list == [1, 11, 1]), &
             'the mapped copies are unchanged')
  call check(shared(1) == 4, 'the target of a pointer is shared')
  call check(sum_of(table) == 15, 'an absent array is firstprivate too')
contains
  integer function sum_of(values) result(total)
    integer, intent(in) :: values(:)
    total = 0
    !$omp target teams distribute parallel do firstprivate(values) reduction(+: total)
    do i = 1, 5
      total = total + values(1) + values(2) + values(3)
    end do
  end function
end program
