! Exchanges the rows at the ends of a grid that is on the device: `halo [BUG]`. flang cannot read the modules that
! gfortran has made for MPI, nor Open MPI's mpif.h for it, so with those gfortran compiles `exchange` apart.
#ifndef WITHOUT_EXCHANGE
subroutine exchange(grid, n, step)
#if BINDING == 2008
  use mpi_f08
#elif BINDING == 90
  use mpi
#endif
  implicit none
#if BINDING == 77
  include 'mpif.h'
#endif
  integer :: n, step, rank, error
  real(8) :: grid(0:n + 1, n)
#if BINDING == 2008
  type(MPI_Datatype) :: row
  type(MPI_Request) :: requests(2)
#else
  integer :: row, requests(2)
#endif
  if (step == 1) call MPI_Init(error)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)
  call MPI_Type_vector(n, 1, n + 2, MPI_DOUBLE_PRECISION, row, error)
  call MPI_Type_commit(row, error)
  call MPI_Irecv(grid(0, 1), 1, row, 1 - rank, 0, MPI_COMM_WORLD, requests(1), error)
  call MPI_Isend(grid(n, 1), 1, row, 1 - rank, 0, MPI_COMM_WORLD, requests(2), error)
  call MPI_Waitall(2, requests, MPI_STATUSES_IGNORE, error)
  call MPI_Type_free(row, error)
  call MPI_Allreduce(MPI_IN_PLACE, grid(1, 1), 1, MPI_DOUBLE_PRECISION, MPI_MAX, MPI_COMM_WORLD, error)
  if (step == 2) call MPI_Finalize(error)
end subroutine
#endif

#ifndef ONLY_EXCHANGE
program halo
  implicit none
  integer, parameter :: n = 12
  real(8) :: grid(0:n + 1, n), total
  integer :: step, i, j, last
  ! With an argument, the row that is sent is never computed.
  last = n - command_argument_count()
  !$omp target data map(alloc: grid)
  do step = 1, 2
    !$omp target teams distribute parallel do
    do j = 1, n
      do i = 1, last
        grid(i, j) = step
      end do
    end do
    !$omp target data use_device_addr(grid)
    call exchange(grid, n, step)
    !$omp end target data
    total = 0
    !$omp target teams distribute parallel do reduction(+: total)
    do j = 1, n
      total = total + grid(0, j)
    end do
    if (last == n .and. total /= n * step) stop 3
  end do
  !$omp end target data
end program
#endif
