! Fortran's arrays, with OpenACC or with OpenMP.
#ifdef _OPENACC
#define ENTER(list) !$acc enter data copyin(list)
#define LEAVE(list) !$acc exit data copyout(list)
#define FETCH(list) !$acc update self(list)
#define REGION(list) !$acc serial copy(list)
#define END_REGION !$acc end serial
#else
#define ENTER(list) !$omp target enter data map(to: list)
#define LEAVE(list) !$omp target exit data map(from: list)
#define FETCH(list) !$omp target update from(list)
#define REGION(list) !$omp target map(list)
#define END_REGION !$omp end target
#endif

module cases
  implicit none
  type field
    integer :: scale
    integer, pointer :: values(:)
  end type
  integer, allocatable :: table(:)
#ifdef _OPENACC
  !$acc declare create(table)
#else
  !$omp declare target(table)
#endif
contains
  subroutine send(x)
    integer :: x(:)
    ENTER(x)
  end subroutine

  subroutine add(x, amount, extra)
    integer :: x(:), amount
    integer, optional :: extra(:)
    integer :: i
    REGION(x)
    do i = 1, size(x)
      x(i) = x(i) + amount
      if (present(extra)) x(i) = x(i) + extra(i)
    end do
    END_REGION
  end subroutine

  subroutine double(x)
    integer, allocatable :: x(:)
    REGION(x)
    x(lbound(x, 1)) = 2 * x(lbound(x, 1))
    END_REGION
  end subroutine

  subroutine dummies()
    integer, allocatable :: a(:), b(:), empty(:)
    integer :: round
    allocate(a(-3:96), b(5:54), empty(0))
    a = 1
    b = 10
    call send(a)
    call send(b)
    call send(empty)
    do round = 1, 3
      call add(a, 1)
      call add(b, 1, a(-3:46))
      call add(empty, 1)
      call double(b)
    end do
    if (any(a /= 1) .or. any(b /= 10)) error stop 'the host has changed'
    LEAVE(a)
    LEAVE(b)
    if (any(a /= 4) .or. b(5) /= 130 .or. any(b(6:) /= 22)) error stop 'dummies'
  end subroutine

  subroutine swaps()
    integer, allocatable :: old(:), new(:), spare(:)
    integer :: round
    allocate(old(10), new(2:30))
    old = 1
    new = 100
    ENTER(old)
    ENTER(new)
    do round = 1, 3
      REGION(new)
      new(lbound(new, 1)) = new(lbound(new, 1)) + size(new)
      END_REGION
      call move_alloc(old, spare)
      call move_alloc(new, old)
      call move_alloc(spare, new)
    end do
    LEAVE(old)
    LEAVE(new)
    if (old(2) /= 158 .or. new(1) /= 11) error stop 'swaps'
  end subroutine

  subroutine components()
    type(field) :: f
    integer :: round
    f%scale = 3
    allocate(f%values(0:9))
    f%values = 1
    ENTER(f)
    ENTER(f%values)
    do round = 1, 3
      REGION(f)
      f%values(0) = f%values(0) * f%scale
      END_REGION
      REGION(f%values)
      f%values(9) = f%values(9) + 1
      END_REGION
    end do
    if (any(f%values /= 1)) error stop 'the host has changed'
    LEAVE(f%values)
    LEAVE(f)
    if (f%values(0) /= 27 .or. f%values(9) /= 4) error stop 'components'
    deallocate(f%values)
  end subroutine

  subroutine bump()
#ifdef _OPENACC
    !$acc routine seq
#else
    !$omp declare target
#endif
    table(ubound(table, 1)) = table(ubound(table, 1)) + 1
  end subroutine

  subroutine declared()
    integer :: length, unused(1)
    do length = 5, 6
      allocate(table(length))
      table = length
      ENTER(table)
      REGION(unused)
      call bump()
      END_REGION
      if (any(table /= length)) error stop 'the host has changed'
      FETCH(table)
      if (table(length) /= length + 1) error stop 'declared'
      LEAVE(table)
      deallocate(table)
    end do
  end subroutine
end module

program arrays
  use cases
  call dummies()
  call swaps()
  call components()
  call declared()
end program
