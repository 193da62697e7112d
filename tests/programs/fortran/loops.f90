! Loops run each iteration once and on several threads, and reductions are exact.
program loops
  use checks
  implicit none
  integer, parameter :: sizes(*) = [0, 1, 33, 70001]
  integer :: at

  call begin_checks()
  do at = 1, size(sizes)
    call visits_once(sizes(at))
    call reduces(sizes(at))
  end do
  call uses_its_threads()
  call waits_after_a_loop()
  call nests_threads_in_teams()
contains
  subroutine visits_once(n)
    integer, intent(in) :: n
    integer :: visits(n + 1), i
    integer(8) :: wide
    visits = 0
    !$omp target teams distribute parallel do map(tofrom: visits)
    do i = 1, n
      visits(i) = visits(i) + 1
    end do
    !$omp target parallel do map(tofrom: visits)
    do wide = n, 1, -1
      visits(wide) = visits(wide) + 10
    end do
    !$omp target teams distribute map(tofrom: visits)
    do i = 1, n
      visits(i) = visits(i) + 100
    end do
    call check(all(visits(:n) == 111) .and. visits(n + 1) == 0, 'each iteration runs once')
  end subroutine

  subroutine reduces(n)
    integer, intent(in) :: n
    integer(8) :: total, by_teams, by_threads, expected
    real(8) :: highest
    integer :: i
    expected = int(n, 8) * (n + 1) / 2
    total = 0
    by_teams = 0
    by_threads = 0
    highest = 0
    !$omp target teams distribute parallel do reduction(+: total) reduction(max: highest)
    do i = 1, n
      total = total + i
      highest = max(highest, real(i, 8))
    end do
    !$omp target teams distribute reduction(+: by_teams)
    do i = 1, n
      by_teams = by_teams + i
    end do
    !$omp target parallel do reduction(+: by_threads) map(tofrom: by_threads)
    do i = 1, n
      by_threads = by_threads + i
    end do
    call check(total == expected .and. nint(highest) == n, 'a reduction over teams and threads')
    call check(by_teams == expected, 'a reduction over teams')
    call check(by_threads == expected, 'a reduction over threads')
  end subroutine

  subroutine uses_its_threads()
    integer :: owner(300), i
    !$omp target teams distribute parallel do num_teams(1) num_threads(3) map(from: owner)
    do i = 1, 300
      owner(i) = omp_get_thread_num()
    end do
    call check(all([(count(owner == i) == 100, i = 0, 2)]), 'three threads share the loop')
    !$omp target teams distribute parallel do num_teams(1) thread_limit(2) num_threads(5) map(from: owner)
    do i = 1, 300
      owner(i) = max(omp_get_num_threads(), omp_get_thread_limit())
    end do
    call check(all(owner <= 2), 'thread_limit holds')
  end subroutine

  subroutine waits_after_a_loop()
    integer, parameter :: n = 100000
    integer :: forwards(n), backwards(n), i
    forwards = 0
    !$omp target parallel num_threads(4) map(to: forwards) map(from: backwards)
    !$omp do
    do i = 1, n
      forwards(i) = i
    end do
    !$omp do
    do i = 1, n
      backwards(i) = forwards(n + 1 - i)
    end do
    !$omp end target parallel
    call check(all(backwards == [(i, i = n, 1, -1)]), 'a loop ends in a barrier')
  end subroutine

  subroutine nests_threads_in_teams()
    integer :: table(70, 50), i, j
    !$omp target teams distribute map(from: table)
    do j = 1, 50
      !$omp parallel do
      do i = 1, 70
        table(i, j) = i + 70 * (j - 1)
      end do
    end do
    call check(all(reshape(table, [3500]) == [(i, i = 1, 3500)]), 'a parallel loop in a distributed one')
    !$omp target teams distribute parallel do collapse(2) map(tofrom: table)
    do j = 1, 50
      do i = 1, 70
        table(i, j) = table(i, j) - i - 70 * (j - 1)
      end do
    end do
    call check(all(table == 0), 'collapsed loops')
  end subroutine
end program
