! Allocatables, pointers, derived types and module variables are mapped as separate device copies.
module device_data
  implicit none
  integer :: offsets(4) = 0
  !$omp declare target(offsets)
contains
  integer function shifted(value, which)
    integer, value :: value, which
    !$omp declare target
    shifted = value + offsets(which)
  end function
end module

program mapping
  use checks
  use device_data
  implicit none
  type :: field
    integer :: scale
    integer, allocatable :: values(:)
  end type
  type :: mesh
    real(8) :: origin(2)
    type(field) :: heights
  end type

  call begin_checks()
  call allocatables()
  call pointers()
  call derived_types()
  call module_variables()
  call device_addresses()
  call descriptors_under_device_addresses()
  call optional_arguments(3, 0)
  call optional_arguments(3, 7, [1, 2, 3], 4)
contains
  subroutine optional_arguments(length, expected, values, extra)
    integer, intent(in) :: length, expected
    integer, intent(in), optional :: values(length), extra
    integer :: total
    total = 0
    !$omp target data map(to: values)
    !$omp target update to(values(2:length))
    !$omp target map(tofrom: total) map(to: extra)
    if (present(values)) total = total + values(length)
    if (present(extra)) total = total + extra
    !$omp end target
    !$omp end target data
    call check(total == expected, 'an absent optional argument is absent on the device')
  end subroutine

  subroutine double_on_device(values)
    integer, intent(inout) :: values(:)
    integer :: i
    !$omp target teams distribute parallel do
    do i = 1, size(values)
      values(i) = 2 * values(i)
    end do
  end subroutine

  subroutine allocatables()
    integer, allocatable, target :: values(:)
    integer :: i, bounds(2), length
    do length = 10, 20, 10
      allocate(values(-2:length), source=[(i, i = -2, length)])
      !$omp target enter data map(to: values)
      values = 0
      call double_on_device(values)
      !$omp target map(from: bounds)
      bounds(1) = lbound(values, 1)
      bounds(2) = ubound(values, 1)
      !$omp end target
      call check(all(bounds == [-2, length]) .and. all(values == 0), 'the device has its own copy, with the bounds')
      !$omp target update from(values(1:2))
      call check(all(values(0:3) == [0, 2, 4, 0]), 'an update of a section')
      !$omp target exit data map(from: values)
      call check(all(values == [(2 * i, i = -2, length)]), 'an allocatable comes back')
      call check(.not. is_present(c_loc(values)), 'and is unmapped')
      deallocate(values)
    end do
  end subroutine

  subroutine pointers()
    integer, target :: storage(10)
    integer, pointer :: window(:), nothing(:)
    logical :: is_associated
    storage = 1
    window => storage(4:6)
    nothing => null()
    !$omp target data map(tofrom: window)
    !$omp target map(from: is_associated)
    window(2) = 7
    is_associated = associated(nothing)
    !$omp end target
    call check(storage(5) == 1, 'a pointer leads to the device copy')
    !$omp end target data
    call check(all(storage(4:6) == [1, 7, 1]) .and. .not. is_associated, 'a pointer section comes back')
    call check(associated(window, storage(4:6)), 'the host pointer is unchanged')
  end subroutine

  subroutine derived_types()
    type(mesh) :: grid
    integer :: i
    grid%origin = [1, 2]
    grid%heights%scale = 3
    grid%heights%values = [(i, i = 1, 100)]
    !$omp target enter data map(to: grid%heights%scale, grid%heights%values)
    grid%heights%values = 0
    !$omp target teams distribute parallel do map(to: grid%heights%scale, grid%heights%values)
    do i = 1, 100
      grid%heights%values(i) = grid%heights%values(i) * grid%heights%scale
    end do
    call check(all(grid%heights%values == 0), 'a component has a device copy')
    !$omp target exit data map(from: grid%heights%values) map(release: grid%heights%scale)
    call check(all(grid%heights%values == [(3 * i, i = 1, 100)]), 'a component comes back')
    !$omp target map(to: grid%origin) map(tofrom: grid%heights%values)
    grid%heights%values(1) = int(grid%origin(2))
    !$omp end target
    call check(all(grid%heights%values(:2) == [2, 6]), 'components of different depths are mapped together')
  end subroutine

  subroutine module_variables()
    integer :: results(4), i
    offsets = [10, 20, 30, 40]
    !$omp target update to(offsets)
    offsets = 0
    !$omp target teams distribute parallel do map(from: results)
    do i = 1, 4
      results(i) = shifted(i, i)
    end do
    call check(all(results == [11, 22, 33, 44]), 'a declare target variable and function')
  end subroutine

  subroutine device_addresses()
    integer, allocatable, target :: values(:)
    type(c_ptr) :: host, device
    integer :: length
    allocate(values(8), source=1)
    host = c_loc(values)
    !$omp target data map(to: values)
    !$omp target data use_device_addr(values)
    device = c_loc(values)
    length = size(values)
    !$omp end target data
    call check(.not. c_associated(device, host) .and. length == 8, 'use_device_addr changes only the address')
    call check(c_associated(device, omp_get_mapped_ptr(host, omp_get_default_device())), 'to that of the copy')
    !$omp end target data
  end subroutine

  ! The host reads the bounds and the address, as it does to pass an array to MPI or a GPU library.
  subroutine descriptors_under_device_addresses()
    integer, allocatable, target :: values(:, :)
    integer, pointer :: row(:)
    type(c_ptr) :: host_values, host_row
    allocate(values(2:4, 5), row(7), source=1)
    host_values = c_loc(values)
    host_row = c_loc(row)
    !$omp target enter data map(to: row)
    !$omp target data map(tofrom: values) use_device_addr(values, row)
    call check(all(lbound(values) == [2, 1]) .and. size(values) == 15 .and. size(row) == 7, 'the bounds stay')
    call check(is_copy_of(c_loc(values), host_values), 'an allocatable that the same directive maps')
    call check(is_copy_of(c_loc(row), host_row), 'a pointer')
    !$omp target has_device_addr(values)
    values(4, 5) = 9
    !$omp end target
    !$omp end target data
    call check(values(4, 5) == 9 .and. sum(values) == 23, 'has_device_addr reaches the copy')
    call assumed_shape_address(row, host_row)
    !$omp target exit data map(release: row)
    deallocate(row)
  end subroutine

  subroutine assumed_shape_address(values, host)
    integer, target :: values(:)
    type(c_ptr), intent(in) :: host
    !$omp target data use_device_addr(values)
    call check(size(values) == 7 .and. is_copy_of(c_loc(values), host), 'an assumed-shape array')
    !$omp end target data
  end subroutine

  logical function is_copy_of(device, host)
    type(c_ptr), intent(in) :: device, host
    is_copy_of = c_associated(device, omp_get_mapped_ptr(host, omp_get_default_device())) &
                 .and. .not. c_associated(device, host)
  end function
end program
