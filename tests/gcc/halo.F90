! Two ranks swap halos through device addresses, with OpenACC or with OpenMP. One routine is unknown to `ferry check`.
program halo
  implicit none
  include 'mpif.h'
  integer :: rank, window, status
  integer, allocatable, target :: field(:)
  call MPI_Init(status)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, status)
  allocate(field(8))
  field = rank + 1
#ifdef _OPENACC
  !$acc data copy(field)
  !$acc kernels
  field(1:4) = 10 * field(1:4)
  !$acc end kernels
#else
  !$omp target data map(field)
  !$omp target
  field(1:4) = 10 * field(1:4)
  !$omp end target
#endif
  call exchange(field)
#ifdef _OPENACC
  !$acc end data
#else
  !$omp end target data
#endif
  if (any(field(5:) /= 20 - 10 * rank)) error stop 'wrong halo'
  call MPI_Finalize(status)
contains
  subroutine exchange(field)
    integer, target :: field(8)
#ifdef _OPENACC
    !$acc host_data use_device(field)
#else
    !$omp target data use_device_addr(field)
#endif
    call MPI_Sendrecv(field(1), 4, MPI_INTEGER, 1 - rank, 0, field(5), 4, MPI_INTEGER, 1 - rank, 0, MPI_COMM_WORLD, &
                      MPI_STATUS_IGNORE, status)
    call MPI_Win_create(field, 4_MPI_ADDRESS_KIND, 4, MPI_INFO_NULL, MPI_COMM_WORLD, window, status) ! warns unchecked-mpi field
    call MPI_Win_free(window, status)
#ifdef _OPENACC
    !$acc end host_data
#else
    !$omp end target data
#endif
  end subroutine
end program
