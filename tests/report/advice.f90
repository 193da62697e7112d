! Wasteful programs, to which tests/test_advice.py applies the report's edits. Each prints what it computes.
module habits
  implicit none
  integer, parameter :: length = 1000, steps = 10
  type operator_t
    real(8), allocatable :: weights(:)
  contains
    procedure :: double => double_weights
  end type
  real(8), allocatable :: table(:, :)
contains
  subroutine add_scaled(target, source)
    real(8) :: target(:), source(:)
    integer :: i
    !$omp target teams distribute parallel do
    do i = 1, size(target)
      target(i) = target(i) + source(i) * table(i, 2)
    end do
  end subroutine

  subroutine loop_in_caller()
    real(8), allocatable :: u(:), v(:)
    integer :: step
    allocate(u(length), v(length))
    u = 1; v = 2
    time: do step = 1, steps
      call add_scaled(source=v, target=u)
      if (step > steps) exit time
    end do time
    print *, sum(u)
  end subroutine

  subroutine weigh(n, x, w)
    integer :: n, i
    real(8) :: x(n), w(n)
    !$omp target teams distribute parallel do map(tofrom: x(1:n)) &
    !$omp& map(to: w(1:n))
    do i = 1, n
      x(i) = x(i) + w(i)
    end do
  end subroutine

  subroutine host_reads()
    type(operator_t) :: op
    real(8) :: field(length)
    integer :: step
    allocate(op%weights(length))
    op%weights = 3; field = 0
    do step = 1, steps
      call weigh(length, field, op%weights)
      if (mod(step, 4) == 0) print *, field(1)
    end do
  end subroutine

  ! flang gives no unwind table to a procedure that only offloads. This one is too large to be inlined.
  subroutine sweep(n, u, v)
    integer :: n, i
    real(8) :: u(n), v(n)
    !$omp target teams distribute parallel do
    do i = 2, n
      v(i) = u(i) + u(i - 1)
    end do
    !$omp target teams distribute parallel do
    do i = 2, n
      u(i) = v(i) / 3
    end do
  end subroutine

  subroutine two_callers()
    real(8) :: a(length), b(length)
    integer :: step
    a = 1; b = 0
    do step = 1, steps
      call sweep(length, a, b)
      call sweep(length, b, a)
    end do
    print *, sum(a)
  end subroutine

  subroutine double_weights(self)
    class(operator_t) :: self
    call double_all(self%weights)
  end subroutine

  subroutine double_all(values)
    real(8) :: values(:)
    integer :: i
    !$omp target teams distribute parallel do
    do i = 1, size(values)
      values(i) = 2 * values(i)
    end do
  end subroutine

  subroutine type_bound()
    type(operator_t) :: op
    integer :: step
    allocate(op%weights(length))
    op%weights = 3
    do step = 1, steps
      call op%double()
    end do
    print *, sum(op%weights)
  end subroutine

  subroutine in_task(u)
    real(8) :: u(:)
    integer :: i
    !$omp target teams distribute parallel do nowait
    do i = 1, size(u)
      u(i) = u(i) + 1
    end do
    !$omp taskwait
  end subroutine

  subroutine tasks()
    real(8), allocatable :: state(:)
    integer :: step
    allocate(state(length))
    state = 0
    do step = 1, steps
      call in_task(state)
    end do
    print *, sum(state)
  end subroutine

  subroutine print_block()
    real(8) :: renamed(length)
    common /fields/ renamed
    print *, renamed(1)
  end subroutine

  subroutine in_common()
    real(8) :: field(length)
    common /fields/ field
    integer :: step
    field = 0
    do step = 1, steps
      !$omp target
      field(1) = field(1) + 1
      !$omp end target
      call print_block()
    end do
  end subroutine

  subroutine scratch()
    real(8) :: work(length), total
    integer :: step
    total = 0
    do step = 1, steps
      !$omp target map(alloc: work) map(total)
      work(1) = step
      total = total + work(1)
      !$omp end target
    end do
    print *, total
  end subroutine

  subroutine two_regions()
    real(8), allocatable :: u(:)
    allocate(u(length))
    u = 1
    !$omp target
    u(1) = u(1) + 2
    !$omp end target
    !$omp target
    u(1) = u(1) * 3
    !$omp end target
    print *, sum(u)
  end subroutine

  subroutine read_only()
    real(8) :: output(length)
    output = 0
    !$omp target
    output(1) = table(1, 1)
    !$omp end target
    print *, sum(output)
  end subroutine

  subroutine overwritten()
    real(8), allocatable :: u(:)
    allocate(u(length))
    u = 1
    !$omp target data map(u)
    u = 2
    !$omp target update to(u)
    !$omp target
    u(1) = u(1) + 1
    !$omp end target
    !$omp end target data
    print *, sum(u)
  end subroutine

  subroutine unused()
    real(8), allocatable :: spare(:)
    real(8) :: total
    allocate(spare(length))
    !$omp target data map(alloc: spare)
    !$omp target map(from: total)
    total = 7
    !$omp end target
    !$omp end target data
    print *, total
  end subroutine
end module

program advice
  use habits
  implicit none
  character(32) :: name
  call get_command_argument(1, name)
  allocate(table(length, 2))
  table = 0.5
  if (name == "loopInCaller") call loop_in_caller()
  if (name == "hostReads") call host_reads()
  if (name == "twoCallers") call two_callers()
  if (name == "typeBound") call type_bound()
  if (name == "tasks") call tasks()
  if (name == "inCommon") call in_common()
  if (name == "scratch") call scratch()
  if (name == "twoRegions") call two_regions()
  if (name == "readOnly") call read_only()
  if (name == "overwritten") call overwritten()
  if (name == "unused") call unused()
end program
