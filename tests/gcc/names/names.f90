! Each `expect` has what LIBOMPTARGET_INFO should say of the directive that begins on the next line.
module solver
  use grid, only: op_t, u, fixed
  implicit none
contains
  subroutine step(a, b, c, n, op, opt)
    integer :: n, i
    real :: a(:, :), b(n), scale, work(n)
    real, allocatable :: c(:)
    real, optional :: opt(:)
    type(op_t) :: op
    scale = n / 4.
    !expect acc enter data: copyin(op) create(work)
    !$acc enter data copyin(op) create(work)
    !expect acc enter data: copyin(op%weights(2:n))
    !$acc enter data copyin(op%weights(2 : n))
    !expect acc parallel loop: copy(a) copyin(b(2:n)) copyin(c) copyin(scale)* copy(u)* copy(fixed)*
    !$acc parallel loop copy(a) &
    !$acc& copyin(b(2:n), &
    !$acc c)
    do i = 2, n
      a(i, 1) = b(i) + c(i) * scale + u(i, 1) + fixed(i)
    end do
    !expect acc update self: self(b) self(opt)
    !$acc update self(b, opt) if_present
    !expect acc exit data: copyout(op%weights(2:n))
    !$acc exit data copyout(op%weights(2:n))
    !expect acc exit data: delete(op) delete(work)
    !$acc exit data delete(op, work)
  end subroutine

  subroutine double(state, shaped)
    real :: state(10), shaped(:, :), half(4)
    !expect acc declare: copy(state) create(half)
    !$acc declare copy(state)
    !$acc declare create(half)
    !expect acc kernels: copy(shaped)*
    !$acc kernels
    shaped = 2 * shaped
    !$acc end kernels
  end subroutine

  ! The arguments are one array at first, and two later.
  subroutine both(x, y)
    real :: x(10), y(10)
    !expect acc data: copyin(x) create(y)
    !$acc data copyin(x) create(y)
    !$acc end data
  end subroutine
end module

program names
  use grid, renamed => original
  use solver
  use openacc
  implicit none
  real :: x(10, 10), y(10), other(10), first(3), second(5), total
  common /block/ first, second
  real, allocatable :: z(:)
  type(op_t) :: op, ops(3)
  integer :: i, k
  allocate(z(10), u(10, 10), op%weights(10), view(6), shared_op%halo(4), ops(1)%weights(2), ops(2)%weights(2))
  y = 1
  z = 1
  u = 1
  !expect acc data: copy(z) copy(second) copyin(view) create(renamed)
  !$acc data copy(z, second) &
  ! A comment between its lines.
  !$acc copyin(view) create(renamed)
  call step(x, y, z, 10 + command_argument_count(), op, other)
  !$acc end data
  call double(other, u)
  call both(y, y)
  call both(other, y)
  !expect acc enter data: copyin(shared_op) copyin(ops)
  !$acc enter data copyin(shared_op, ops)
  !expect acc enter data: copyin(shared_op%halo)
  !$acc enter data copyin(shared_op%halo)
  do k = 1, 2 + command_argument_count()
    !expect acc enter data: copyin(ops(k)%weights)
    !$acc enter data copyin(ops(k)%weights)
  end do
  !expect acc_copyin: copyin(z)
  call acc_copyin(z)
  !expect acc_create: create(x(:,2))
  call acc_create(x(:, 2))
  total = 0
  !expect acc kernels: present(z) copy(total)* copy(y)*
  !$acc kernels present(z)
  total = z(1) + y(2)
  !$acc end kernels
  !expect target teams distribute parallel do: to(y) tofrom(u)* from(other(1:5))
  !$omp target teams distribute parallel do map(to: y) map(from: other(1:5))
  do i = 1, 5
    other(i) = y(i) + u(i, 1)
  end do
  call inner()
contains
  subroutine inner()
    !expect target update: to(renamed) from(view)
    !$omp target update to(renamed) from(view)
  end subroutine
end program
