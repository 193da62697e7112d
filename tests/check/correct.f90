! Correct Fortran programs that look like bugs: `correct CASE LENGTH`.
module cases
  use omp_lib
  implicit none
  type particle
    integer(1) :: species
    real(8) :: position(3), spare
    logical(1) :: isLive
  end type
contains
  subroutine derivedTypeWithUnusedComponent(n)
    integer :: n, i
    type(particle) :: work(n), moved(n), first
    !$omp target data map(alloc: work) map(from: moved)
    !$omp target teams distribute parallel do
    do i = 1, n
      work(i)%species = 1
      work(i)%position(1) = i
      work(i)%isLive = .true.
    end do
    !$omp target teams distribute parallel do
    do i = 1, n
      moved(n + 1 - i) = work(i)
    end do
    !$omp end target data
    first = moved(1)
    if (first%position(1) /= n .or. .not. first%isLive) stop 3
  end subroutine

  subroutine cornersNeverWritten(n)
    integer :: n, i, j
    real(8) :: old(0:n + 1, 0:3), new(0:n + 1, 0:3), total
    total = 0
    !$omp target data map(alloc: old, new)
    !$omp target teams distribute parallel do collapse(2)
    do j = 1, 2
      do i = 1, n
        new(i, j) = 1
      end do
    end do
    !$omp target teams distribute parallel do collapse(2)
    do j = 0, 3
      do i = 0, n + 1
        old(i, j) = new(i, j)
      end do
    end do
    !$omp target teams distribute parallel do reduction(+: total)
    do i = 1, n
      total = total + old(i, 1) + old(i, 2)
    end do
    !$omp end target data
    if (total /= 2 * n) stop 3
  end subroutine

  subroutine oneThreadForEachElement(n)
    integer :: n, marks(0:255)
    marks = 0
    !$omp target teams num_teams(4) thread_limit(64) map(tofrom: marks)
    !$omp parallel
    marks(omp_get_team_num() * 64 + omp_get_thread_num()) = n
    !$omp end parallel
    !$omp end target teams
    if (any(marks /= n)) stop 3
  end subroutine

  subroutine scratchFilledFromAFile(n)
    integer :: n, i, unit
    integer, allocatable :: scratch(:)
    allocate(scratch(n + 20000), source=7)
    open(newunit=unit, status='scratch', form='unformatted', access='stream')
    write(unit) scratch
    !$omp target teams distribute parallel do map(to: scratch)
    do i = 1, n + 20000
      scratch(i) = -i
    end do
    rewind(unit)
    read(unit) scratch
    close(unit)
    if (any(scratch /= 7)) stop 3
  end subroutine

  subroutine scratchHoldsTheDirectory(n)
    integer :: n, i
    character(1), allocatable, target :: scratch(:)
    interface
      type(c_ptr) function getcwd(buffer, size) bind(c)
        use iso_c_binding
        character(kind=c_char) :: buffer(*)
        integer(c_size_t), value :: size
      end function
    end interface
    allocate(scratch(n + 8192), source=' ')
    !$omp target map(to: scratch)
    do i = 1, n + 8192
      scratch(i) = 'x'
    end do
    !$omp end target
    associate (ignored => getcwd(scratch, 4096_8))
    end associate
    if (scratch(1) /= '/') stop 3
  end subroutine
end module

program correct
  use cases
  implicit none
  character(40) :: name, length
  integer :: n
  call get_command_argument(1, name)
  call get_command_argument(2, length)
  read(length, *) n
  select case (name)
  case ('derivedTypeWithUnusedComponent'); call derivedTypeWithUnusedComponent(n)
  case ('cornersNeverWritten'); call cornersNeverWritten(n)
  case ('oneThreadForEachElement'); call oneThreadForEachElement(n)
  case ('scratchFilledFromAFile'); call scratchFilledFromAFile(n)
  case ('scratchHoldsTheDirectory'); call scratchHoldsTheDirectory(n)
  case default; stop 2
  end select
end program
