! Heat spreads through a square plate whose first edge gets hotter. docs/tutorial.md takes this serial code to a GPU.
program heat
  implicit none
  integer, parameter :: n = 256, steps = 100
  real(8), allocatable :: u(:, :), next(:, :)
  integer :: i, j, step

  allocate (u(n, n), next(n, n))
  u = 0

  do step = 1, steps
    u(:, 1) = step

    do j = 2, n - 1
      do i = 2, n - 1
        next(i, j) = (u(i - 1, j) + u(i + 1, j) + u(i, j - 1) + u(i, j + 1)) / 4
      end do
    end do

    do j = 2, n - 1
      do i = 2, n - 1
        u(i, j) = next(i, j)
      end do
    end do
  end do

  print '(a, f8.5)', 'mean temperature:', sum(u) / size(u)
  deallocate (u, next)
end program
