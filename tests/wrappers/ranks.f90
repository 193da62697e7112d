program ranks
  use omp_lib
  implicit none
  include 'mpif.h'
  integer :: rank, mine, total, error
  call mpi_init(error)
  call mpi_comm_rank(mpi_comm_world, rank, error)
  !$omp target map(to: rank) map(from: mine)
  mine = merge(0, 10 + rank, logical(omp_is_initial_device()))
  !$omp end target
  call mpi_reduce(mine, total, 1, mpi_integer, mpi_sum, 0, mpi_comm_world, error)
  if (rank == 0) print '(i0)', total
  call mpi_finalize(error)
end program
