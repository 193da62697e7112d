! Regions on different queues map the same host variable, each for itself.
module sharing
  implicit none
  integer :: table(8)
contains
  subroutine count_twos(twos, repeats, queue)
    integer :: twos(1)
    integer, value :: repeats, queue
    integer :: i
    !$acc parallel num_gangs(1) present(twos) copyin(table) async(queue)
    do i = 1, repeats
      twos(1) = twos(1) + table(mod(i + twos(1), 8) + 1) - 1
    end do
    !$acc end parallel
  end subroutine

  ! A static variable may have one fixed place on the device.
  subroutine change_between_queues()
    integer :: slow(1), quick(1), round
    slow = 0
    quick = 0
    !$acc data copy(slow, quick)
    table = 1
    call count_twos(slow, 10000000, 1)
    table = 2
    do round = 1, 1000
      call count_twos(quick, 1, 2)
      !$acc wait(2)
    end do
    !$acc end data
    if (slow(1) /= 0 .or. quick(1) /= 1000) error stop 'queues'
  end subroutine

  ! gfortran passes a firstprivate argument as if it were in `copyin`.
  subroutine share_between_threads(queue, increment)
    integer :: queue, increment, total(1), scratch(1000), round
    total = 0
    scratch = 0
    !$acc data copy(total)
    do round = 1, 5000
      !$acc parallel copyin(scratch) async(queue)
      total(1) = total(1) + increment + scratch(1)
      !$acc end parallel
    end do
    !$acc end data
    if (total(1) /= 5000 * increment) error stop 'threads'
  end subroutine
end module

program main
  use sharing
  use omp_lib
  call change_between_queues()
  !$omp parallel num_threads(4)
  call share_between_threads(omp_get_thread_num(), 7)
  call share_between_threads(omp_get_thread_num(), table(1))
  !$omp end parallel
end program
