! Wasteful OpenACC programs, to which tests/test_gcc_report.py applies the report's edits. Each prints what it computes.
module habits
  use openacc
  implicit none
  integer, parameter :: length = 1000, steps = 10
  type operator_t
    real(8), allocatable :: weights(:)
  end type
  real(8), allocatable :: table(:, :)
contains
  subroutine add_scaled(target, source)
    real(8) :: target(:), source(:)
    integer :: i
    !$acc parallel loop ! @addScaled
    do i = 1, size(target)
      target(i) = target(i) + source(i) * table(i, 2)
    end do
  end subroutine

  subroutine loop_in_caller()
    real(8), allocatable :: u(:), v(:)
    integer :: step
    allocate(u(length), v(length))
    u = 1; v = 2
    do step = 1, steps
      call add_scaled(source=v, target=u)
    end do
    print *, sum(u)
  end subroutine

  subroutine weigh(n, x, w)
    integer :: n, i
    real(8) :: x(n), w(n)
    !$acc parallel loop copy(x(1:n)) & ! @weigh
    !$acc& copyin(w(1:n))
    do i = 1, n
      x(i) = x(i) + w(i)
    end do
    !$acc end parallel loop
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

  ! With optimisation, this has two copies of the continued directive.
  subroutine two_calls()
    real(8) :: a(length), b(length)
    integer :: step
    a = 1; b = 2
    do step = 1, steps
      call halve(a)
      call halve(b)
    end do
    print *, sum(a), sum(b)
  end subroutine

  subroutine halve(values)
    real(8) :: values(length)
    !$acc kernels & ! @halve
    !$acc copy(values)
    values = values / 2
    !$acc end kernels
  end subroutine

  ! What looks like the host's code in the region runs on the device.
  subroutine in_kernels()
    real(8) :: old(length), new(length), change
    integer :: step
    old = [(step, step = 1, length)]
    do step = 1, steps
      !$acc kernels copyout(new) ! @inKernels
      new = (old + 1) / 2
      change = new(2) - old(2)
      old = new
      !$acc end kernels
      print *, change
    end do
    print *, sum(old), sum(new)
  end subroutine

  subroutine host_writes()
    real(8) :: field(length)
    integer :: step
    field = 0
    do step = 1, steps
      field(step) = step
      !$acc serial ! @hostWrites
      field(1) = field(1) + field(step)
      !$acc end serial
    end do
    print *, sum(field)
  end subroutine

  subroutine inner_data()
    real(8), allocatable :: u(:)
    integer :: step
    allocate(u(length))
    u = 1
    do step = 1, steps
      !$acc data copy(u) ! @innerData
      !$acc kernels present(u)
      u(1) = u(1) + 2
      !$acc end kernels
      !$acc end data
      print *, u(1)
    end do
  end subroutine

  subroutine component()
    type(operator_t) :: op
    integer :: step, i
    allocate(op%weights(length))
    op%weights = 3
    do step = 1, steps
      !$acc parallel loop copy(op%weights) ! @component
      do i = 1, length
        op%weights(i) = op%weights(i) + i
      end do
    end do
    print *, sum(op%weights)
  end subroutine

  subroutine waits_after_loop()
    real(8) :: state(length)
    integer :: step, i
    state = 0
    do step = 1, steps
      !$acc parallel loop async(1) ! @waitsAfterLoop
      do i = 1, length
        state(i) = state(i) + i
      end do
    end do
    !$acc wait
    print *, sum(state)
  end subroutine

  subroutine waits_in_loop()
    real(8) :: state(length)
    integer :: step, i
    state = 0
    do step = 1, steps
      !$acc parallel loop async(2) ! @waitsInLoop
      do i = 1, length
        state(i) = state(i) + i
      end do
      !$acc wait(2)
      print *, state(5)
    end do
  end subroutine

  ! OpenMP's directives are comments here, so the second loop is the host's.
  subroutine both_languages()
    real(8) :: state(length), total
    integer :: step, i
    state = 0; total = 0
    do step = 1, steps
      !$omp target teams distribute parallel do
      !$acc parallel loop ! @bothLanguages
      do i = 1, length
        state(i) = state(i) + i
      end do
      !$acc end parallel loop
      !$omp end target teams distribute parallel do
      !$omp target teams distribute parallel do reduction(+: total)
      do i = 1, length
        total = total + state(i)
      end do
    end do
    print *, total
  end subroutine

  subroutine scratch()
    real(8) :: work(length), total
    integer :: step
    total = 0
    do step = 1, steps
      !$acc enter data create(work) ! @scratch
      !$acc serial present(work) copy(total)
      work(1) = step
      total = total + work(1)
      !$acc end serial
      !$acc exit data delete(work)
    end do
    print *, total
  end subroutine

  subroutine two_regions()
    real(8), allocatable :: u(:)
    allocate(u(length))
    u = 1
    !$acc kernels
    u(1) = u(1) + 2
    !$acc end kernels
    !$acc kernels ! @twoRegions
    u(1) = u(1) * 3
    !$acc end kernels
    print *, sum(u)
  end subroutine

  subroutine read_only()
    real(8) :: output(length)
    output = 0
    !$acc serial ! @readOnly
    output(1) = table(1, 1)
    !$acc end serial
    print *, sum(output)
  end subroutine

  subroutine updates_again()
    real(8) :: given(length), sums(length)
    integer :: step
    given = 2; sums = 0
    !$acc data copyin(given) copy(sums)
    do step = 1, steps
      !$acc update device(given) ! @updatesAgain
      !$acc serial default(present)
      sums(step) = sums(step) + given(step)
      !$acc end serial
    end do
    !$acc update self(sums)
    sums(1) = -1
    !$acc end data
    print *, sum(sums)
  end subroutine

  subroutine overwritten()
    real(8), allocatable :: u(:)
    allocate(u(length))
    u = 1
    !$acc data copy(u) ! @overwritten
    u = 2
    !$acc update device(u)
    !$acc serial
    u(1) = u(1) + 1
    !$acc end serial
    !$acc end data
    print *, sum(u)
  end subroutine

  subroutine unused()
    real(8), allocatable :: spare(:)
    real(8) :: total
    allocate(spare(length))
    !$acc data create(spare) ! @unused
    !$acc serial copyout(total)
    total = 7
    !$acc end serial
    !$acc end data
    print *, total
  end subroutine

  ! No kernel uses the array, but without its mapping the update would fail.
  subroutine only_updated()
    real(8) :: spare(length)
    spare = 1
    !$acc data copyin(spare) ! @onlyUpdated
    spare(1) = 2
    !$acc update device(spare(1:2))
    !$acc end data
    print *, sum(spare)
  end subroutine

  ! The rest get no edits.

  subroutine two_queues()
    real(8) :: work(length), results(steps)
    integer :: step
    !$acc data copyout(results)
    do step = 1, steps
      !$acc serial async(step) create(work)
      work(1) = step
      results(step) = work(1)
      !$acc end serial
    end do
    !$acc wait
    !$acc end data
    print *, sum(results)
  end subroutine

  subroutine asks_if_present()
    real(8) :: state(length)
    integer :: step
    state = 0
    do step = 1, steps
      if (acc_is_present(state)) print *, "present"
      !$acc serial
      state(1) = state(1) + 1
      !$acc end serial
    end do
    print *, sum(state)
  end subroutine

  subroutine add_first(total, values)
    real(8) :: total, values(length)
    !$acc serial copy(total) copyin(values)
    total = total + values(1)
    !$acc end serial
  end subroutine

  subroutine of_constant()
    real(8), parameter :: weights(length) = 2
    real(8) :: total
    integer :: step
    total = 0
    do step = 1, steps
      call add_first(total, weights)
    end do
    print *, total
  end subroutine

  subroutine by_routines()
    real(8) :: given(length), total
    integer :: step
    given = 1; total = 0
    do step = 1, steps
      call acc_copyin(given) ! @byRoutines
      !$acc serial present(given) copy(total)
      total = total + given(step)
      !$acc end serial
      call acc_delete(given)
    end do
    print *, total
  end subroutine

  subroutine declares(state)
    real(8) :: state(length)
    !$acc declare copy(state)
    !$acc serial
    state(1) = state(1) + 1
    !$acc end serial
  end subroutine

  subroutine by_declare()
    real(8) :: state(length)
    integer :: step
    state = 0
    do step = 1, steps
      call declares(state)
    end do
    print *, sum(state)
  end subroutine

  ! The array stays on the device. Its descriptor of the highest rank, and the scalars, travel with every region.
  subroutine only_descriptors()
    real(8), allocatable :: u(:, :, :, :, :, :, :, :, :, :, :, :, :, :, :), v(:, :)
    integer :: step
    allocate(u(length, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1), v(length, 2))
    u = 1; v = 1
    !$acc data copy(u, v)
    do step = 1, steps
      !$acc kernels
      u = u + 1
      !$acc end kernels
      call double_all(v)
    end do
    !$acc end data
    print *, sum(u), sum(v)
  end subroutine

  subroutine double_all(values)
    real(8) :: values(:, :)
    !$acc kernels present(values)
    values = 2 * values
    !$acc end kernels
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
  if (name == "twoCalls") call two_calls()
  if (name == "inKernels") call in_kernels()
  if (name == "hostWrites") call host_writes()
  if (name == "innerData") call inner_data()
  if (name == "component") call component()
  if (name == "waitsAfterLoop") call waits_after_loop()
  if (name == "waitsInLoop") call waits_in_loop()
  if (name == "bothLanguages") call both_languages()
  if (name == "scratch") call scratch()
  if (name == "twoRegions") call two_regions()
  if (name == "readOnly") call read_only()
  if (name == "updatesAgain") call updates_again()
  if (name == "overwritten") call overwritten()
  if (name == "unused") call unused()
  if (name == "onlyUpdated") call only_updated()
  if (name == "twoQueues") call two_queues()
  if (name == "asksIfPresent") call asks_if_present()
  if (name == "ofConstant") call of_constant()
  if (name == "byRoutines") call by_routines()
  if (name == "byDeclare") call by_declare()
  if (name == "onlyDescriptors") call only_descriptors()
end program
