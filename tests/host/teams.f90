! A Fortran kernel has as many teams as it asks for, and they share its loops and reductions.
program teams
    use omp_lib
    implicit none
    integer, parameter :: n = 1000, counts(4) = [1, 3, 8, 37]
    integer :: at

    call checkDefaults()
    do at = 1, size(counts)
        call check(counts(at))
    end do
    !$omp parallel num_threads(2)
    call check(8)
    !$omp end parallel
contains
    subroutine checkDefaults()
        integer :: i, owners(n), threads(n), total
        logical :: onHost

        !$omp target map(from: onHost)
        onHost = omp_is_initial_device()
        !$omp end target
        if (onHost) error stop "the region ran on the host"

        total = 0
        !$omp target teams distribute map(from: owners) reduction(+: total)
        do i = 1, n
            owners(i) = omp_get_team_num()
            total = total + i
        end do
        if (maxval(owners) + 1 < omp_get_max_threads()) error stop "a serial body did not get a team for each thread"
        if (total /= n * (n + 1) / 2) error stop "wrong sum over the default teams"

        !$omp target teams distribute parallel do map(from: threads)
        do i = 1, n
            threads(i) = omp_get_num_threads()
        end do
        if (any(threads /= omp_get_max_threads())) error stop "a combined loop did not get every thread"
    end subroutine

    subroutine check(count)
        integer, intent(in) :: count
        integer :: i, j, seen(0:count - 1), visits(n), threads(n), total, most, row

        seen = 0
        !$omp target teams num_teams(count) map(seen)
        seen(omp_get_team_num()) = seen(omp_get_team_num()) + omp_get_num_teams()
        !$omp end target teams
        if (any(seen /= count)) error stop "wrong number of teams"

        visits = 0
        total = 5
        most = 0
        !$omp target teams distribute parallel do num_teams(count) thread_limit(2) map(visits, threads) &
        !$omp reduction(+: total) reduction(max: most)
        do i = 1, n
            visits(i) = visits(i) + 1
            threads(i) = omp_get_num_threads()
            total = total + i
            most = max(most, omp_get_team_num())
        end do
        if (any(visits /= 1) .or. total /= 5 + n * (n + 1) / 2 .or. most /= count - 1) error stop "wrong combined loop"
        if (any(threads > 2)) error stop "more threads than the limit"

        total = 0
        !$omp target teams distribute parallel do num_teams(count) num_threads(5) reduction(+: total)
        do i = 1, n
            total = total + omp_get_num_threads()
        end do
        if (total /= 5 * n) error stop "wrong sum over five threads in each team"

        total = 0
        !$omp target teams distribute num_teams(count) private(row) reduction(+: total)
        do i = 1, 20
            row = 0
            !$omp parallel do num_threads(2) reduction(+: row)
            do j = 1, 10
                row = row + j
            end do
            total = total + row
        end do
        if (total /= 20 * 55) error stop "wrong nested reduction"
    end subroutine
end program
