! The elemental intrinsics on reals and complex numbers.
#define KEEP(...) line = __LINE__; call keep(__VA_ARGS__)
module exercises
  use compared
  implicit none
contains
  ! Never a whole number, so no argument lies on a branch cut or a pole.
  real(8) function any_real()
    !$omp declare target
    any_real = (between(-4000, 4000) + 0.37d0) / 512
  end function

  subroutine exercise()
    !$omp declare target
    real(8) :: x, y
    integer :: turn, n
    do turn = 1, 10
      x = any_real()
      y = any_real()
      n = between(-9, 9)
      call of_doubles(x, y, n)
      call of_singles(real(x), real(y), n)
      call of_complex_numbers(cmplx(x, y, 8), cmplx(y / 4, x / 4), n)
    end do
    call of_the_model([0d0, 1d0, -6d0, x * 1d300, y * 1d-300, tiny(x), huge(x)], n)
  end subroutine

  subroutine of_doubles(x, y, n)
    !$omp declare target
    real(8), intent(in) :: x, y
    integer, intent(in) :: n
    KEEP([x**2, x**n, x**int(n, 8), abs(x)**y, mod(x, y), modulo(x, y), modulo(x * 1d15, y), modulo(2 * y, -y), anint(x)])
    KEEP([nint(x), floor(x), ceiling(x), modulo(nint(9 * x), 2 * n + 1), n**3])
    KEEP([sin(x), tan(x), atan2(x, y), exp(x), log(abs(x)), hypot(x, y), asinh(x), erfc(x), gamma(x), log_gamma(abs(x) + 3)])
    KEEP(erfc_scaled([x, 5 * abs(x), 1d3 * abs(x)]))
    KEEP([1 + bessel_jn(abs(n), x), bessel_jn(abs(n) + 10, x), 9 - bessel_yn(abs(n), abs(x)), 1 + bessel_jn(1, 3, x)])
  end subroutine

  subroutine of_singles(x, y, n)
    !$omp declare target
    real, intent(in) :: x, y
    integer, intent(in) :: n
    KEEP([x**n, x**int(n, 8), abs(x)**y, mod(x, y), modulo(x, y), erfc_scaled(x), cos(x), 1 + bessel_j0(x), gamma(x)])
    KEEP([fraction(x), spacing(x), rrspacing(x), scale(x, n), set_exponent(x, n), nearest(x, y) - x, real(exponent(x))])
    KEEP(nint(x * 1e12, 8))
  end subroutine

  subroutine of_the_model(x, n)
    !$omp declare target
    real(8), intent(in) :: x(:)
    integer, intent(in) :: n
    KEEP(exponent(x))
    KEEP([fraction(x), spacing(x), rrspacing(x), scale(x, n), set_exponent(x, n)])
  end subroutine

  subroutine of_complex_numbers(z, c, n)
    !$omp declare target
    complex(8), intent(in) :: z
    complex, intent(in) :: c
    integer, intent(in) :: n
    KEEP([z * c, z / (c + 1), z**n, z**int(n, 8), z**c, exp(z), log(z), sqrt(z), sin(z), cosh(z), abs(z) * z])
    KEEP([asin(z), acos(z), atan(z), sinh(z), asinh(z), acosh(z), atanh(z)])
    KEEP([c / (c + 1), c**n, c**c, exp(c), cos(c), asin(c), acosh(c), atanh(c), sinh(c)])
  end subroutine
end module
