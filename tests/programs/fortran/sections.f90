! Sections and arrays that are not contiguous move exactly their elements.
module storage
  implicit none
  real(8), pointer, contiguous :: outbox(:)
  real(8), allocatable :: inbox(:)
  type cell
    integer :: count, other
    integer, allocatable :: values(:)
  end type
  type point
    integer :: x, y
  end type
  type, extends(point) :: weighted_point
    integer :: weight
  end type
end module

subroutine address_of(first, address)
  implicit none
  real(8) :: first(*)
  integer(8), intent(out) :: address
  address = loc(first)
end subroutine

program sections
  use checks
  use storage
  implicit none
  call begin_checks()
  call sections_of_an_allocatable()
  call sections_of_a_fixed_array()
  call strided_pointers()
  call strided_arguments()
  call shifted_argument_section()
  call arrays_of_size_zero()
  call components_of_a_pointer()
  call components_of_elements()
  call elements_larger_than_declared()
  call rows_beside_another_thread()
  call unknown_column_of_present_data()
  call device_addresses_of_module_arrays()
  call data_that_looks_like_a_descriptor()
contains
  subroutine sections_of_an_allocatable()
    integer, allocatable :: a(:, :, :), full(:, :, :), wanted(:, :, :)
    integer :: i, j, n
    allocate(a(0:5, -1:5, 4), full(0:5, -1:5, 4), wanted(0:5, -1:5, 4))
    full(:, :, :) = reshape([(i, i = 1, size(full))], shape(full))
    a(:, :, :) = full
    !$omp target enter data map(to: a)
    a = 0
    wanted = 0
    j = 2
    n = 5
    !$omp target update from(a(1:2, 0:1, 1:2))
    wanted(1:2, 0:1, 1:2) = full(1:2, 0:1, 1:2)
    !$omp target update from(a(:, 4, 2))
    wanted(:, 4, 2) = full(:, 4, 2)
    !$omp target update from(a(n, :, 1))
    wanted(n, :, 1) = full(n, :, 1)
    !$omp target update from(a(1:n - 1, 0:n, 4))
    wanted(1:n - 1, 0:n, 4) = full(1:n - 1, 0:n, 4)
    !$omp target update from(a(3:, j - 1:j + 1, 3:3))
    wanted(3:, j - 1:j + 1, 3:3) = full(3:, j - 1:j + 1, 3:3)
    !$omp target update from(a(0, 5, 3))
    wanted(0, 5, 3) = full(0, 5, 3)
    !$omp target exit data map(delete: a)
    call check(all(a == wanted), 'sections of an allocatable')
  end subroutine

  subroutine sections_of_a_fixed_array()
    integer :: c(6, 6), n
    n = 6
    c = 1
    !$omp target enter data map(to: c)
    c = 0
    !$omp target update from(c(1:6, 2:3), c(2:3, 5))
    call check(sum(c) == 14 .and. all(c(:, 2:3) == 1) .and. all(c(2:3, 5) == 1), 'contiguous sections')
    !$omp target update from(c(1:n, 1:n))
    call check(all(c == 1), 'a section that is the whole array')
    !$omp target exit data map(delete: c)
  end subroutine

  subroutine strided_pointers()
    integer, target :: c(6, 6)
    integer, pointer :: row(:), block(:, :)
    c = 1
    !$omp target enter data map(to: c)
    c = 0
    row => c(3, 6:1:-1)
    !$omp target update from(row(1:2))
    block => c(4:6:2, 1:3)
    !$omp target update from(block)
    !$omp target exit data map(delete: c)
    call check(sum(c) == 8 .and. all(c(3, 5:6) == 1) .and. all(c(4:6:2, 1:3) == 1), 'strided pointers')
  end subroutine

  subroutine add_rows(x, y)
    integer :: x(:), y(:), i
    !$omp target map(tofrom: x) map(to: y)
    do i = 1, size(x)
      x(i) = x(i) + y(i)
      y(i) = -1
    end do
    !$omp end target
  end subroutine

  subroutine strided_arguments()
    integer, target :: c(6, 6)
    integer :: i, wanted(6, 6)
    c = reshape([(i, i = 1, 36)], shape(c))
    wanted = c
    wanted(3, :) = c(3, :) + c(4, 6:1:-1)
    call add_rows(c(3, :), c(4, 6:1:-1))
    call check(all(c == wanted) .and. .not. is_present(c_loc(c(3, 1))), 'rows as arguments')
    !$omp target data map(tofrom: c)
    call add_rows(c(1, :), c(2, :))
    !$omp end target data
    call check(all(c(1, :) == wanted(1, :) + wanted(2, :)) .and. all(c(2, :) == -1), 'rows of a present array')
  end subroutine

  subroutine set_middle(x)
    integer :: x(0:, -2:)
    !$omp target map(from: x(:, -1:0))
    x(0, -1) = 1
    x(1, -1) = 2
    x(0, 0) = 3
    x(1, 0) = 4
    !$omp end target
  end subroutine

  subroutine shifted_argument_section()
    integer :: c(2, 4)
    c = 0
    call set_middle(c)
    call check(all(reshape(c, [8]) == [0, 0, 1, 2, 3, 4, 0, 0]), 'a section of an argument with its own bounds')
  end subroutine

  integer function size_on_device(x) result(n)
    real :: x(:)
    !$omp target map(present, alloc: x) map(from: n)
    n = size(x)
    !$omp end target
  end function

  subroutine arrays_of_size_zero()
    real, allocatable :: none(:), some(:)
    integer :: n
    allocate(none(0), some(3))
    !$omp target enter data map(alloc: none, some)
    !$omp target map(present, alloc: none) map(from: n)
    n = merge(size(none), -1, allocated(none))
    !$omp end target
    call check(n == 0 .and. size_on_device(none) == 0 .and. size_on_device(some) == 3, 'present arrays')
    !$omp target exit data map(from: none, some)
    deallocate(none, some)
  end subroutine

  subroutine components_of_a_pointer()
    type(cell), pointer :: p
    allocate(p)
    p = cell(1, 1, [1, 1])
    !$omp target enter data map(to: p)
    p%count = 2
    p%other = 2
    p%values = 2
    !$omp target update from(p%count)
    !$omp target update from(p%values)
    call check(p%count == 1 .and. all(p%values == 1), 'the named components arrive')
    call check(p%other == 2, 'the others stay')
    !$omp target exit data map(delete: p)
  end subroutine

  subroutine fetch_x(points, i)
    type(point) :: points(:)
    integer :: i
    !$omp target update from(points(i)%x)
  end subroutine

  subroutine components_of_elements()
    type(point), allocatable :: grid(:, :)
    integer :: i, j
    allocate(grid(3, 3), source=point(1, 1))
    !$omp target data map(to: grid)
    grid(:, :) = point(0, 0)
    i = 2
    j = 3
    !$omp target update from(grid(i, j)%y)
    call fetch_x(grid(:, 1), j)
    !$omp end target data
    call check(sum(grid%y) == 1 .and. grid(2, 3)%y == 1 .and. sum(grid%x) == 1 .and. grid(3, 1)%x == 1, 'one component')
  end subroutine

  subroutine elements_larger_than_declared()
    class(point), allocatable :: points(:)
    character(:), allocatable :: text
    character(4), allocatable :: words(:)
    integer :: i
    allocate(points(4), source=weighted_point(1, 2, 3))
    !$omp target map(tofrom: points)
    do i = 1, 4
      points(i)%x = points(i)%x + points(i)%y
    end do
    !$omp end target
    call check(all(points%x == 3), 'a polymorphic array')
    text = 'device'
    words = ['aaaa', 'bbbb', 'cccc', 'dddd']
    !$omp target data map(to: text, words)
    text(:) = 'host'
    words(:) = 'host'
    !$omp target update from(text, words(2:3))
    !$omp end target data
    call check(text == 'device' .and. all(words == ['host', 'bbbb', 'cccc', 'host']), 'strings')
  end subroutine

  subroutine increment(x)
    integer :: x(:), i
    !$omp target
    do i = 1, size(x)
      x(i) = x(i) + 1
    end do
    !$omp end target
  end subroutine

  ! The rows lie between each other's elements.
  subroutine rows_beside_another_thread()
    integer :: c(2, 200), row, round
    c = 0
    !$omp parallel do num_threads(2) private(round)
    do row = 1, 2
      do round = 1, 50
        call increment(c(row, :))
      end do
    end do
    call check(all(c == 50), 'a row for each thread')
  end subroutine

  subroutine unknown_column_of_present_data()
    integer, allocatable :: a(:, :, :)
    integer :: j, k
    allocate(a(2, 3, 3), source=0)
    j = 2
    k = 3
    !$omp target data map(tofrom: a)
    !$omp target map(tofrom: a(:, j, k))
    a(1, j, k) = 1
    !$omp end target
    !$omp end target data
    call check(sum(a) == 1 .and. a(1, 2, 3) == 1, 'a column that is present')
  end subroutine

  subroutine device_addresses_of_module_arrays()
    integer(8) :: sent, received
    allocate(outbox(64), inbox(64))
    !$omp target enter data map(alloc: outbox)
    !$omp target data map(alloc: inbox) use_device_addr(outbox, inbox)
    call address_of(outbox(33), sent)
    call address_of(inbox(2), received)
    !$omp end target data
    call check(sent == transfer(omp_get_mapped_ptr(c_loc(outbox(33)), omp_get_default_device()), sent), 'a pointer')
    call check(abs(received - loc(inbox(2))) > 512 .and. received > 4096, 'an allocatable')
    !$omp target exit data map(delete: outbox)
  end subroutine

  subroutine data_that_looks_like_a_descriptor()
    integer, target :: dates(12)
    integer :: i
    integer(8) :: seen, wanted
    dates = [(20240714 + i, i = 1, 12)]
    !$omp target enter data map(to: dates)
    wanted = transfer(omp_get_mapped_ptr(c_loc(dates), omp_get_default_device()), wanted)
    !$omp target data map(always, to: dates) use_device_addr(dates)
    seen = loc(dates)
    !$omp end target data
    !$omp target exit data map(delete: dates)
    call check(seen == wanted, 'dates are no descriptor')
  end subroutine
end program
