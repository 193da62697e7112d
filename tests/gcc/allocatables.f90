! Arrays in `declare create` are on the device while they are allocated.
module grid
  implicit none
  real(8), allocatable :: u(:), v(:), w(:, :)
  !$acc declare create(u, v, w)
contains
  subroutine combine(i)
    !$acc routine seq
    integer, value :: i
    u(i) = 2 * u(i) + v(i)
  end subroutine

  subroutine fill(part)
    real(8) :: part(:)
    integer :: i
    !$acc parallel loop present(part)
    do i = 1, size(part)
      part(i) = 3
    end do
  end subroutine
end module

program allocatables
  use grid
  implicit none
  real(8), allocatable :: other(:)
  integer :: i, n

  do n = 100, 300, 100
    allocate(u(n), v(n), w(0:n, 2))
    u = 1
    !$acc update device(u)
    call fill(v)
    call fill(w(:, 2))
    call move_alloc(u, other)
    call move_alloc(v, u)
    call move_alloc(other, v)
    !$acc parallel loop
    do i = 1, n
      call combine(i)
    end do
    !$acc update self(u, w(:, 2))
    if (any(u /= 7) .or. any(w(:, 2) /= 3)) error stop 1
    deallocate(u, v, w)

    ! This is likely to lie where one of those did.
    allocate(other(n), source=5d0)
    !$acc kernels copy(other)
    other = other + 1
    !$acc end kernels
    if (any(other /= 6)) error stop 2
    deallocate(other)
  end do

  ! Only the routine uses these on the device.
  allocate(u(10), v(10), source=0d0)
  !$acc kernels
  u = 1
  v = 4
  !$acc end kernels
  !$acc parallel loop
  do i = 1, 10
    call combine(i)
  end do
  !$acc update self(u)
  if (any(u /= 6)) error stop 3
  deallocate(u, v)

  allocate(u(10), source=1d0)
  !$acc update device(u)
end program
