! Arrays that regions map without a clause. Each has a length of its own, so a report that confuses two shows it.
module grid
  implicit none
  type operator_t
    integer :: n
    real(8), allocatable :: weights(:), offsets(:)
  end type
  real(8), allocatable :: module_table(:, :)
  real(8) :: module_fixed(1100), module_other(1200)
contains
  subroutine apply(op, explicit, shifted, n, later, earlier)
    type(operator_t) :: op
    integer :: n, i
    real(8) :: earlier(:), later(:)
    real(8) :: explicit(n), shifted(0:n + 99), automatic(n + 200), fixed(1600), total
    real(8), pointer :: aimed(:)
    real(8), allocatable :: spare(:)
    allocate(aimed(1700))
    aimed = 1; fixed = 1; automatic = 1; total = 0
    !$omp target teams distribute parallel do &
    !$omp& reduction(+: total)
    do i = 1, 1000
      if (earlier(i) > later(i)) shifted(i) = aimed(i) + fixed(i) + &
        automatic(i) + module_other(i) + module_fixed(i) + module_table(i, 1) + explicit(i)
      total = total + 1
    end do
    !$omp target
    op%offsets(1) = op%weights(1)
    !$omp end target
    allocate(spare(2500))
    spare = 1
    associate(other_name => spare)
      !$omp target
      other_name(1) = 2
      !$omp end target
    end associate
    deallocate(aimed)
  end subroutine
end module

program implicit_maps
  use grid
  implicit none
  type(operator_t) :: op
  real(8), allocatable :: p(:), q(:), first(:), second(:)
  real(8) :: x(1300), y(1400), own(2400)
  allocate(module_table(500, 2), p(1800), q(1900), op%weights(2000), op%offsets(2100), first(2200), second(2300))
  module_table = 1; p = 1; q = 2; x = 1; y = 1; op%weights = 1; op%offsets = 1; first = 1; second = 1; own = 1
  call apply(op, x, y, 1300, p, q)
  call later_on(first, second)
contains
  subroutine later_on(u, v)
    real(8) :: u(:), v(:)
    integer :: i
    !$omp target teams distribute parallel do nowait
    do i = 1, 1000
      v(i) = u(i) + own(i)
    end do
    !$omp taskwait
    !$omp target enter data map(alloc: module_table) nowait
    !$omp taskwait
  end subroutine
end program
