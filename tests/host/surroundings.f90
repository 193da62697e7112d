! A Fortran kernel launched from a host team knows its device, and gets threads of its own.
program surroundings
    use omp_lib
    implicit none

    !$omp parallel num_threads(2)
    call check(omp_get_thread_num() + 1)
    !$omp end parallel
contains
    subroutine check(device)
        integer, intent(in) :: device
        integer :: thread, level, seen(0:2)
        logical :: onHost

        seen = -1
        !$omp target device(device) map(from: thread, level, onHost) map(tofrom: seen)
        thread = omp_get_thread_num()
        level = omp_get_level()
        onHost = omp_is_initial_device()
        !$omp parallel num_threads(3)
        seen(omp_get_thread_num()) = omp_get_device_num()
        !$omp end parallel
        !$omp end target
        if (onHost .or. thread /= 0 .or. level /= 0) error stop "the kernel saw the host's team"
        if (any(seen /= device)) error stop "not every thread of the kernel saw its device"
    end subroutine
end program
