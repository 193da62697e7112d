! Regions that run long after the procedures that queued them have returned, with their descriptors and scalars.
module work
  implicit none
contains
  subroutine addShaped(values, factors, amount)
    integer :: values(:, :), factors(2), amount, i, j
    !$acc parallel loop collapse(2) present(values) copyin(factors) async(1)
    do j = 1, size(values, 2)
      do i = 1, size(values, 1)
        values(i, j) = values(i, j) + factors(2) * amount
      end do
    end do
  end subroutine

  subroutine addAllocatable(values, amount)
    integer, allocatable :: values(:, :)
    integer :: amount, i
    !$acc parallel loop present(values) copyin(amount) async(1)
    do i = lbound(values, 1), ubound(values, 1)
      values(i, lbound(values, 2)) = values(i, lbound(values, 2)) + amount
    end do
  end subroutine

  subroutine addThroughLocal(values, column)
    integer, target :: values(:, :)
    integer, pointer :: part(:)
    integer :: column, i
    part => values(:, column)
    !$acc parallel loop present(part) async(1)
    do i = 1, size(part)
      part(i) = part(i) + column
    end do
  end subroutine

  subroutine holdUp(gate)
    integer :: gate(1), seen
    !$acc serial present(gate) private(seen) async(1)
    seen = 0
    do while (seen == 0)
      !$acc atomic read
      seen = gate(1)
    end do
    !$acc end serial
  end subroutine
end module

program deferred
  use work
  implicit none
  integer, allocatable, target :: values(:, :)
  integer :: gate(1), step, column, expected(50, 8)
  allocate (values(0:49, 3:10), source=0)
  gate = 1
  expected = 0
  !$acc enter data copyin(values, gate)
  call holdUp(gate)
  gate = 0
  !$acc update device(gate)
  do step = 1, 12
    ! The first regions have loaded their kernels. The rest wait behind the gate.
    if (step == 2) then
      !$acc wait
      call holdUp(gate)
    end if
    column = mod(step, 8) + 1
    call addShaped(values, [0, step], 2 * step)
    call addAllocatable(values, step + 1)
    call addThroughLocal(values, column)
    expected = expected + 2 * step**2
    expected(:, 1) = expected(:, 1) + step + 1
    expected(:, column) = expected(:, column) + column
  end do
  gate = 1
  !$acc update device(gate) async(2)
  !$acc wait
  if (any(values /= 0)) error stop 1
  !$acc exit data copyout(values) delete(gate)
  if (any(values /= expected)) error stop 2
end program
