! Sections for which flang passes too little. The argument picks one.
program refused
  use checks
  implicit none
  integer, target :: fixed(6, 6)
  integer, allocatable :: grid(:, :)
  integer, pointer :: row(:)
  character(20) :: which
  integer :: i, j, n
  call begin_checks()
  call get_command_argument(1, which)
  allocate(grid(6, 6))
  i = 2
  j = 3
  n = 4
  row => fixed(3, :)
  if (which == 'pointer') then
    !$omp target enter data map(to: row)
  end if
  !$omp target enter data map(to: fixed, grid)
  select case (which)
  case ('row')
    !$omp target update from(fixed(i, :))
  case ('block')
    !$omp target update from(fixed(2:3, 2:4))
  case ('unproven')
    !$omp target update from(fixed(1:n, 1:j))
  case ('element')
    !$omp target update from(grid(i, j))
  case ('shape')
    !$omp target update from(grid(1:n, 1:j))
  case ('argument')
    call fetch_element(grid, 6)
  end select
contains
  subroutine fetch_element(x, side)
    integer :: side, x(side, side)
    !$omp target update from(x(2, 3))
  end subroutine
end program
