! Regions over seven arrays, in the ways that Fortran programs pass them, whose driver calls are counted.
! As in costs.c, each is warmed up, then repeated in a part of the log of its own.
module workloads
  use checks
  implicit none
  integer, parameter :: repeats = 10, length = 32
  type fields
    integer, allocatable :: a(:), b(:), c(:), d(:), e(:), f(:), g(:)
  end type
  type(fields) :: state
  integer, allocatable :: a(:), b(:), c(:), d(:), e(:), f(:), g(:)
  integer, pointer :: older(:), newer(:)
  type cell
    integer :: number
    integer, allocatable :: values(:)
  end type
contains
  subroutine mark(name)
    character(*), intent(in) :: name
    character(4096) :: path
    integer :: log
    call get_environment_variable('TEST_DRIVER_LOG', path)
    open(newunit=log, file=path, position='append')
    write(log, '(2a)') 'mark ', name
    close(log)
  end subroutine

  subroutine measure(workload, name)
    interface
      subroutine workload()
      end subroutine
    end interface
    character(*), intent(in) :: name
    integer :: run
    call mark('warm-up')
    call workload()
    call mark(name)
    do run = 1, repeats
      call workload()
    end do
    call mark('set-up')
  end subroutine

  subroutine add_explicit_shapes(n, t, u, v, w, x, y, z)
    integer :: n, t(n), u(n), v(n), w(n), x(n), y(n), z(n), i
    !$omp target teams distribute parallel do
    do i = 1, n
      z(i) = z(i) + t(i) + u(i) + v(i) + w(i) + x(i) + y(i)
    end do
  end subroutine

  subroutine explicit_shapes()
    call add_explicit_shapes(length, a, b, c, d, e, f, g)
  end subroutine

  subroutine add_assumed_shapes(t, u, v, w, x, y, z)
    integer :: t(:), u(:), v(:), w(:), x(:), y(:), z(:), i
    !$omp target teams distribute parallel do
    do i = 1, length
      z(i) = z(i) + t(i) + u(i) + v(i) + w(i) + x(i) + y(i)
    end do
  end subroutine

  subroutine assumed_shapes()
    call add_assumed_shapes(a, b, c, d, e, f, g)
  end subroutine

  subroutine allocatables()
    integer :: i
    !$omp target teams distribute parallel do
    do i = 1, length
      g(i) = g(i) + a(i) + b(i) + c(i) + d(i) + e(i) + f(i)
    end do
  end subroutine

  subroutine concurrent_loop()
    integer :: i
    do concurrent (i = 1:length)
      g(i) = g(i) + a(i) + b(i) + c(i) + d(i) + e(i) + f(i)
    end do
  end subroutine

  subroutine components()
    integer :: i
    !$omp target teams distribute parallel do
    do i = 1, length
      state%g(i) = state%g(i) + state%a(i) + state%b(i) + state%c(i) + state%d(i) + state%e(i) + state%f(i)
    end do
  end subroutine

  ! Here flang passes the whole of `state`, with a mapper.
  subroutine components_by_mapper()
    !$omp target
    state%g(1) = state%g(1) + state%a(1) + state%b(1) + state%c(1) + state%d(1) + state%e(1) + state%f(1)
    !$omp end target
  end subroutine

  subroutine swapped_pointers()
    integer, pointer :: spare(:)
    integer :: i
    !$omp target teams distribute parallel do
    do i = 1, length
      newer(i) = older(i) + a(i)
    end do
    spare => older
    older => newer
    newer => spare
  end subroutine

  subroutine deep_copy()
    type(cell), allocatable :: cells(:)
    integer :: i
    allocate(cells(500))
    !$omp target enter data map(to: cells)
    do i = 1, size(cells)
      cells(i)%values = [i, i, i]
      !$omp target enter data map(to: cells(i)%values)
    end do
    !$omp target map(alloc: cells)
    do i = 1, size(cells)
      cells(i)%values(3) = cells(i)%values(3) + size(cells(i)%values)
    end do
    !$omp end target
    do i = 1, size(cells)
      !$omp target exit data map(from: cells(i)%values)
      call check(cells(i)%values(3) == i + 3, 'each component comes back')
      deallocate(cells(i)%values)
    end do
    !$omp target exit data map(delete: cells)
  end subroutine

  subroutine reduction()
    integer :: total, i
    total = 1
    !$omp target teams distribute parallel do reduction(+: total)
    do i = 1, length
      total = total + a(i)
    end do
    call check(total == 1 + length, 'the sum comes back')
  end subroutine
end module

program costs
  use workloads
  implicit none
  ! What each workload adds to g, with its warm-up.
  integer, parameter :: gain = 6 * (repeats + 1)

  call begin_checks()
  allocate(a(length), b(length), c(length), d(length), e(length), f(length), source=1)
  allocate(g(length), source=0)
  state = fields(a, b, c, d, e, f, g)

  !$omp target enter data map(to: a, b, c, d, e, f, g)
  call measure(explicit_shapes, 'explicitShapes')
  call measure(assumed_shapes, 'assumedShapes')
  call measure(allocatables, 'allocatables')
  call measure(concurrent_loop, 'doConcurrent')
  call measure(reduction, 'reduction')
  allocate(older(length), newer(length), source=0)
  !$omp target enter data map(to: older, newer)
  call measure(swapped_pointers, 'swappedPointers')
  !$omp target exit data map(from: older, newer)
  call check(all(older == repeats + 1), 'each region saw the pointers as they were swapped')
  call measure(deep_copy, 'deepCopy')
  call check(all(g == 0), 'only the device''s copy has changed')
  !$omp target exit data map(from: a, b, c, d, e, f, g)
  call check(all(g == 4 * gain), 'every region over present arrays ran')

  call measure(allocatables, 'absentAllocatables')
  call check(all(g == 5 * gain), 'every region over absent arrays ran')

  !$omp target enter data map(to: state)
  call measure(components, 'components')
  call measure(components_by_mapper, 'componentsByMapper')
  call check(all(state%g == 0), 'only the device''s component has changed')
  !$omp target exit data map(from: state)
  call check(state%g(1) == 2 * gain .and. all(state%g(2:) == gain), 'every region over components ran')
end program
