! Runs the same statements on the host and in a kernel, with the same seeded inputs, and compares every value that they
! keep. The host's come from flang's own runtime.
module compared
  use checks
  implicit none
  integer, parameter :: capacity = 60000, rounds = 24
  type entry
    real(8) :: value, tolerance
    integer :: line
  end type
  type(entry) :: entries(capacity), on_host(capacity)
  integer :: kept, line, kept_on_host
  integer(8) :: state
  !$omp declare target(entries, kept, line, state)

  interface keep
    module procedure keep_r8, keep_r4, keep_c8, keep_c4, keep_i8, keep_i4, keep_i2, keep_i1, keep_l4, keep_l1, keep_string
  end interface
contains
  subroutine append(value, tolerance)
    !$omp declare target
    real(8), value :: value, tolerance
    kept = kept + 1
    if (kept > capacity) return
    entries(kept)%value = value
    entries(kept)%tolerance = tolerance
    entries(kept)%line = line
  end subroutine

  impure elemental subroutine keep_r8(x)
    !$omp declare target
    real(8), intent(in) :: x
    call append(x, 1d-12 * abs(x))
  end subroutine

  impure elemental subroutine keep_r4(x)
    !$omp declare target
    real(4), intent(in) :: x
    call append(dble(x), 2d-5 * abs(x))
  end subroutine

  impure elemental subroutine keep_c8(x)
    !$omp declare target
    complex(8), intent(in) :: x
    call append(x%re, 1d-12 * abs(x))
    call append(x%im, 1d-12 * abs(x))
  end subroutine

  impure elemental subroutine keep_c4(x)
    !$omp declare target
    complex(4), intent(in) :: x
    call append(dble(x%re), 2d-5 * abs(x))
    call append(dble(x%im), 2d-5 * abs(x))
  end subroutine

  impure elemental subroutine keep_i8(x)
    !$omp declare target
    integer(8), intent(in) :: x
    call append(dble(shifta(x, 32)), 0d0)
    call append(dble(ibits(x, 0, 32)), 0d0)
  end subroutine

  impure elemental subroutine keep_i4(x)
    !$omp declare target
    integer(4), intent(in) :: x
    call append(dble(x), 0d0)
  end subroutine

  impure elemental subroutine keep_i2(x)
    !$omp declare target
    integer(2), intent(in) :: x
    call append(dble(x), 0d0)
  end subroutine

  impure elemental subroutine keep_i1(x)
    !$omp declare target
    integer(1), intent(in) :: x
    call append(dble(x), 0d0)
  end subroutine

  impure elemental subroutine keep_l4(x)
    !$omp declare target
    logical(4), intent(in) :: x
    call append(merge(1d0, 0d0, x), 0d0)
  end subroutine

  impure elemental subroutine keep_l1(x)
    !$omp declare target
    logical(1), intent(in) :: x
    call append(merge(1d0, 0d0, x), 0d0)
  end subroutine

  impure elemental subroutine keep_string(x)
    !$omp declare target
    character(*), intent(in) :: x
    integer :: at
    call keep_i4(len(x))
    do at = 1, len(x)
      call keep_i4(ichar(x(at:at)))
    end do
  end subroutine

  impure elemental integer function between(low, high)
    !$omp declare target
    integer, intent(in) :: low, high
    state = iand(state * 1103515245_8 + 12345_8, 2147483647_8)
    between = low + int(mod(shiftr(state, 8), int(high - low + 1, 8)))
  end function

  ! Sums and short products of these are exact, so their order does not matter. Ties are common.
  impure elemental subroutine fill(x)
    !$omp declare target
    real(8), intent(out) :: x
    x = between(-12, 12) / 4d0
  end subroutine

  subroutine begin_round(round)
    !$omp declare target
    integer, value :: round
    state = 7919_8 * round
    kept = 0
  end subroutine

  subroutine remember_host()
    call check(kept > 0 .and. kept <= capacity, 'a round keeps values, and they fit')
    kept_on_host = kept
    on_host(:kept) = entries(:kept)
    kept = 0
  end subroutine

  subroutine compare_with_host(round)
    integer, intent(in) :: round
    integer :: at
    !$omp target update from(entries, kept)
    do at = 1, min(kept, kept_on_host)
      associate (expected => on_host(at), found => entries(at))
        if (found%line == expected%line) then
          if (found%value == expected%value .or. (isnan(found%value) .and. isnan(expected%value))) cycle
          if (abs(found%value - expected%value) <= expected%tolerance .and. abs(expected%value) <= huge(1d0)) cycle
        end if
        print *, 'round', round, ', value', at, ': line', expected%line, 'gives', expected%value, 'on the host, and line', &
                 found%line, 'gives', found%value
        error stop 'failed: the device differs from the host'
      end associate
    end do
    call check(kept == kept_on_host, 'the device keeps as many values as the host')
  end subroutine
end module
