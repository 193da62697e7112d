! What flang cannot compile for a GPU without Ferry's flags. A device must agree with the host.
module formulas
  use ieee_arithmetic
  use iso_c_binding
  implicit none

  ! Its description must not bring the host's procedure into a device's link.
  type :: printer
  contains
    procedure, nopass :: show
  end type
contains
  subroutine show()
    print *, 'host only'
  end subroutine

  complex(8) function ratio(z, w)
    !$omp declare target
    complex(8), value :: z
    complex(4), value :: w
    ratio = z / w + exp(z) + z**w
  end function

  subroutine evaluate(x, k, results)
    !$omp declare target
    real(c_double) :: x
    integer(8) :: k
    complex(8) :: results(7)
    results(1) = x**2
    results(2) = x**k + x**int(k)
    results(3) = sin(x) + log(real(x)) + atan2(x, 2d0) + x**x
    results(4) = nint(x) + nint(real(x), 8)
    results(5) = merge(1, 0, ieee_is_nan(ieee_value(x, ieee_quiet_nan)) .and. ieee_is_finite(x))
    results(6) = ratio(cmplx(x, 1, 8), (2.0, -1.0))
    block
      real(8) :: local
      local = x + 1
      results(7) = local
    end block
  end subroutine
end module

program numbers
  use formulas
  implicit none
  real(8) :: x = 2.5d0
  integer(8) :: k = 3
  complex(8) :: found(7), expected(7)
  call evaluate(x, k, expected)
  !$omp target map(to: x, k) map(from: found)
  call evaluate(x, k, found)
  !$omp end target
  if (expected(1) /= 6.25d0 .or. any(abs(found - expected) > 1d-6 * abs(expected))) error stop 'the device disagrees'
end program
