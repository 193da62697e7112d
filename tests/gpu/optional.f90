! flang leaves the descriptor of an absent argument undefined, so it often describes the array of an earlier call.
program optional_argument
  use checks
  implicit none
  integer, parameter :: repeats = 10
  integer, pointer :: totals(:)
  integer, allocatable :: extra(:)
  integer :: run

  call begin_checks()
  allocate(totals(32), extra(32), source=0)
  extra = 100
  !$omp target enter data map(to: totals)
  call add(totals, extra)
  do run = 1, repeats
    call add(totals)
  end do
  !$omp target exit data map(from: totals)
  call check(all(totals == 101 + repeats), 'each region ran, and only the first had the argument')
contains
  subroutine add(sums, more)
    integer, pointer :: sums(:)
    integer, optional :: more(:)
    logical :: has_more
    integer :: i
    has_more = present(more)
    !$omp target teams distribute parallel do
    do i = 1, 32
      sums(i) = sums(i) + 1
      if (has_more) sums(i) = sums(i) + more(i)
    end do
  end subroutine
end program
