! Fortran cases for `ferry check`: `causes CASE`. "says TEXT" marks a finding's line, and gives a part of its words.
! A case without that comment is right.
module cases
  implicit none
  real(8), volatile :: sink
  real(8) :: table(-2:5, 3), total
  type stencil
    integer :: n
    real(8), pointer :: weights(:)
  end type
  type field
    integer :: n
    real(8), allocatable :: cells(:, :)
  end type
contains
  subroutine pointerComponent()
    type(stencil) :: op
    allocate(op%weights(40))
    !$omp target enter data map(to: op)
    !$omp target
    op%weights(3) = 1 ! says unmapped-access: a kernel writes host memory through the pointer op%weights,
    !$omp end target
  end subroutine

  subroutine allocatableBounds()
    real(8), allocatable :: u(:, :)
    allocate(u(0:9, -1:3))
    u = 1
    !$omp target map(to: u)
    u(4, 2) = 2
    !$omp end target
    sink = u(4, 2) ! says stale-host: the host reads u(4,2),
  end subroutine

  subroutine componentBounds()
    type(field) :: f
    allocate(f%cells(3, 2:4))
    f%cells = 1
    !$omp target data map(to: f%cells)
    f%cells(2, 3) = 5
    !$omp target map(from: total)
    total = f%cells(2, 3) ! says stale-device: a kernel reads f%cells(2,3),
    !$omp end target
    !$omp end target data
  end subroutine

  subroutine moduleArrayBounds()
    !$omp target data map(to: table)
    table(-1, 2) = 5
    !$omp target map(from: total)
    total = table(-1, 2) ! says stale-device: a kernel reads table(-1,2),
    !$omp end target
    !$omp end target data
  end subroutine

  subroutine sectionBounds(n)
    integer :: n, i
    real(8), allocatable :: a(:)
    allocate(a(0:2 * n))
    !$omp target map(from: a(2:n))
    do i = 2, n + 1
      a(i) = sqrt(real(i, 8)) ! says writes a(10), past the end of a(2:n) (a(2) to a(9))
    end do
    !$omp end target
  end subroutine

  subroutine explicitShape(u, x_min, x_max, rows)
    integer :: x_min, x_max, rows
    real(8) :: u(x_min - 2:x_max + 2, 0:rows + 1)
    u = 1
    !$omp target map(to: u)
    u(-1, 3) = 2
    !$omp end target
    sink = u(-1, 3) ! says stale-host: the host reads u(-1,3),
  end subroutine

  subroutine assumedSize(a, n, m)
    integer, parameter :: ghosts = 2
    integer :: n, m
    real(8) :: a(1 - ghosts:n + ghosts, m, *)
    !$omp target map(from: a(:, :, 1:2))
    a(0, 2, 2) = a(5, 3, 2) + 1 ! says uninitialized: a kernel uses a(5,3,2),
    !$omp end target
  end subroutine

  subroutine doubleIsPrinted()
    real(8), allocatable :: a(:)
    allocate(a(50))
    !$omp target map(from: a)
    a(1) = 1
    !$omp end target
    print *, a(2) ! says uninitialized: the host uses a(2),
  end subroutine

  subroutine realIsPrinted()
    real, allocatable :: a(:)
    allocate(a(50))
    !$omp target map(from: a)
    a(1) = 1
    !$omp end target
    print '(f8.2)', a(2) ! says uninitialized: the host uses a(2),
  end subroutine

  subroutine scalarIsLost()
    real(8) :: shift, x(5)
    x = 4
    shift = 0
    !$omp target data map(tofrom: shift) map(to: x)
    !$omp target
    shift = x(2) ! says firstprivate-scalar: shift is mapped, but is firstprivate
    !$omp end target
    !$omp end target data
  end subroutine

  subroutine scratchOfTheSameName()
    real(8) :: shift, x(5)
    shift = 0
    x = 1
    !$omp target map(tofrom: x)
    shift = x(2)
    x(1) = shift
    !$omp end target
  end subroutine

  subroutine scalarsUsedRightly()
    real(8) :: shift, x(5)
    integer :: n
    shift = 0
    n = 5
    x = 0
    !$omp target data map(tofrom: shift, n, x)
    call scratchOfTheSameName()
    !$omp target
    if (shift == 0) x(n) = 1
    !$omp end target
    !$omp end target data
  end subroutine

  subroutine leaveMapped(store)
    real(8), target :: store(:)
    real(8), pointer :: view(:)
    view => store
    !$omp target enter data map(to: view)
  end subroutine

  subroutine useLargerFrame()
    real(8) :: scratch(512)
    scratch = 1
    !$omp target map(to: scratch) map(from: total) ! says outlived-map: view is still mapped although its stack frame
    total = scratch(1)
    !$omp end target
  end subroutine

  subroutine deadDescriptor()
    real(8), allocatable, target :: store(:)
    allocate(store(100))
    store = 1
    call leaveMapped(store)
    call useLargerFrame()
  end subroutine

  subroutine addLater(a)
    real(8), allocatable :: a(:)
    integer :: i
    !$omp target nowait depend(inout: a)
    do i = 1, size(a)
      a(i) = a(i) + 1
    end do
    !$omp end target
  end subroutine

  subroutine readWithoutWait()
    real(8), allocatable :: a(:)
    allocate(a(5000))
    a = 0
    call addLater(a)
    sink = a(2500) ! says missing-wait: the host reads a(2500), but a nowait construct writes it
    !$omp taskwait
  end subroutine

  subroutine updateWithoutWait()
    real(8), allocatable :: a(:)
    allocate(a(50))
    a = 0
    !$omp target enter data map(to: a)
    call addLater(a)
    !$omp target exit data map(from: a) ! says missing-wait: a transfer reads a(1),
    !$omp taskwait
  end subroutine

  subroutine componentsInOrder()
    type(field) :: f, g
    integer :: i, step
    f%n = 300
    allocate(f%cells(f%n, 2), g%cells(f%n, 2))
    f%cells = 1
    !$omp target enter data map(to: f, f%cells)
    do step = 1, 2
      !$omp target nowait
      do i = 1, f%n
        f%cells(i, step) = step
      end do
      !$omp end target
      sink = f%n + size(f%cells)
    end do
    !$omp target nowait map(from: g%cells)
    g%cells(1, 1) = 1
    !$omp end target
    sink = size(g%cells)
    !$omp taskwait
    !$omp target update from(f%cells) nowait
    sink = f%n + size(f%cells)
    !$omp taskwait
    !$omp target exit data map(delete: f%cells, f)
    if (f%cells(1, 2) /= 2) error stop 3
  end subroutine

  subroutine orderedRightly(n)
    integer :: n, tile, i
    real(8), allocatable :: a(:), b(:, :), c(:, :)
    allocate(a(n), b(n, 3), c(n, 3))
    a = 0
    b = 0
    call addLater(a)
    call addLater(a)
    !$omp taskwait
    !$omp target data map(to: a) map(tofrom: b)
    do tile = 1, 3
      !$omp target nowait
      do i = 1, n
        b(i, tile) = a(i) + tile
      end do
      !$omp end target
    end do
    !$omp taskwait
    !$omp end target data
    !$omp taskgroup
    do tile = 1, 3
      !$omp target nowait map(from: c(:, tile:tile))
      do i = 1, n
        c(i, tile) = b(i, tile)
      end do
      !$omp end target
      sink = b(1, tile) + size(c)
    end do
    !$omp end taskgroup
    if (c(n, 3) /= 5) error stop 3
  end subroutine
end module

program causes
  use cases
  implicit none
  character(32) :: name
  real(8) :: work(60)
  call get_command_argument(1, name)
  select case (name)
  case ('pointerComponent'); call pointerComponent()
  case ('allocatableBounds'); call allocatableBounds()
  case ('componentBounds'); call componentBounds()
  case ('moduleArrayBounds'); call moduleArrayBounds()
  case ('sectionBounds'); call sectionBounds(9)
  case ('explicitShape'); call explicitShape(work, 1, 6, 4)
  case ('assumedSize'); call assumedSize(work, 6, 3)
  case ('doubleIsPrinted'); call doubleIsPrinted()
  case ('realIsPrinted'); call realIsPrinted()
  case ('scalarIsLost'); call scalarIsLost()
  case ('scalarsUsedRightly'); call scalarsUsedRightly()
  case ('deadDescriptor'); call deadDescriptor()
  case ('readWithoutWait'); call readWithoutWait()
  case ('updateWithoutWait'); call updateWithoutWait()
  case ('orderedRightly'); call orderedRightly(2000)
  case ('componentsInOrder'); call componentsInOrder()
  case default; stop 2
  end select
end program
