! One region runs again and again over present arrays, while their descriptors change.
module swapped
  implicit none
  integer, pointer :: current(:)
  integer, allocatable :: optional_data(:)
  type view
    integer, pointer :: values(:)
  end type
  type(view) :: whole
contains
  ! The argument's descriptor lies inside `whole`, which is small and absent.
  subroutine add_through_alias(values)
    integer, pointer :: values(:)
    !$omp target
    whole%values(1) = whole%values(1) + values(2)
    !$omp end target
  end subroutine

  subroutine probe(seen)
    integer, intent(out) :: seen(4)
    !$omp target map(from: seen)
    seen(1) = lbound(current, 1)
    seen(2) = size(current)
    seen(3) = current(seen(1))
    seen(4) = merge(1, 0, allocated(optional_data))
    !$omp end target
  end subroutine

  subroutine add_shape(x, y)
    integer :: x(:, :), y(0:)
    !$omp target
    x(size(x, 1), size(x, 2)) = x(size(x, 1), size(x, 2)) + ubound(y, 1) + y(0)
    !$omp end target
  end subroutine
end module

program repeats
  use checks
  use swapped
  implicit none
  call begin_checks()
  call pointer_swaps()
  call arguments_of_changing_shape()
  call component_passed_as_pointer()
contains
  subroutine component_passed_as_pointer()
    integer, target :: numbers(100)
    integer :: round
    numbers = 1
    whole%values => numbers
    !$omp target data map(tofrom: numbers)
    do round = 1, 40
      call add_through_alias(whole%values)
    end do
    !$omp end target data
    call check(numbers(1) == 41, 'both names lead to the device''s array')
  end subroutine

  subroutine expect(seen, wanted)
    integer :: seen(4), wanted(4), round
    do round = 1, 3
      call probe(seen)
      !$omp target update from(seen)
      call check(all(seen == wanted), 'the device has the present descriptor')
    end do
  end subroutine

  subroutine pointer_swaps()
    integer, target :: left(4), right(6)
    integer :: seen(4)
    left = 1
    right = 2
    current => left
    !$omp target enter data map(to: left, right, seen)
    !$omp target enter data map(to: current)
    left = 0
    right = 0
    call expect(seen, [1, 4, 1, 0])
    current => right
    call expect(seen, [1, 6, 2, 0])
    current(5:) => right
    call expect(seen, [5, 6, 2, 0])
    allocate(optional_data(2))
    !$omp target enter data map(alloc: optional_data)
    call expect(seen, [5, 6, 2, 1])
    current => left
    call expect(seen, [1, 4, 1, 1])
    !$omp target exit data map(delete: current, right, seen, optional_data)
  end subroutine

  subroutine arguments_of_changing_shape()
    integer :: grid(3, 4), line(5), round
    grid = 0
    line = 10
    !$omp target data map(tofrom: grid) map(to: line)
    line = 0
    do round = 1, 4
      call add_shape(grid(:, 1:round), line(1:round))
    end do
    call check(all(grid == 0), 'only the device changes')
    !$omp end target data
    call check(all(grid(3, :) == [10, 11, 12, 13]) .and. all(grid(1:2, :) == 0), 'each call has its own descriptors')
  end subroutine
end program
