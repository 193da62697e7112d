! Reductions, searches and products, over whole arrays, strided sections and empty ones.
#define KEEP(...) line = __LINE__; call keep(__VA_ARGS__)
module exercises
  use compared
  implicit none
contains
  subroutine exercise()
    !$omp declare target
    real(8), allocatable :: a(:, :, :), b(:, :, :)
    integer :: l, m, n
    l = between(0, 6)
    m = between(1, 4)
    n = between(1, 3)
    allocate (a(0:l - 1, m, -2:n - 3), b(l, m, n))
    call fill(a)
    call fill(b)
    call of_reals(a(l - 1:0:-2, :, :), b(::2, :, :) > -1, between(1, 3), between(0, 1) == 1)
    call of_reals(merge(a / 0 * 0, a, b > 0), b > -2, between(1, 3), between(0, 1) == 1)
    call of_integers(int(4 * a), logical(b > -1, 1), between(1, 3))
    call of_other_kinds(real(a(:, 1, :)), int(4 * a(:, :, -2), 1), int(9 * b(:, 1, 1), 2), int(1d10 * b, 8), between(1, 2))
    call of_logicals(a > -2, logical(b(:, :, 1) > 1, 1), between(1, 3))
    call of_products(a(:, :, -2), b(l:1:-1, 1, :), b(:, 1, 1))
  end subroutine

  subroutine of_reals(a, mask, dim, back)
    !$omp declare target
    real(8), intent(in) :: a(:, :, :)
    logical, intent(in) :: mask(:, :, :), back
    integer, intent(in) :: dim
    KEEP([sum(a), sum(a, mask), sum(a, back), product(a, mask .and. a == a), maxval(a), minval(a, mask)])
    KEEP(sum(a, dim, mask))
    KEEP(product(a, dim, a == a))
    KEEP(maxval(a, dim, mask))
    KEEP(minval(a, dim))
    KEEP(maxloc(a, mask, back=back))
    KEEP(minloc(a, back=back))
    KEEP(maxloc(a, dim, back=back))
    KEEP(minloc(a, dim, mask, kind=2))
    KEEP(findloc(a, 1, mask, back=back))
    KEEP(findloc(a, 0.5, dim, kind=8, back=back))
  end subroutine

  subroutine of_integers(a, mask, dim)
    !$omp declare target
    integer, intent(in) :: a(:, :, :), dim
    logical(1), intent(in) :: mask(:, :, :)
    KEEP([sum(a, mask), product(a, mask .and. abs(a) < 3), maxval(a, mask), minval(a), iall(a, mask), iany(a), iparity(a)])
    KEEP(sum(a, dim))
    KEEP(minval(a, dim, mask))
    KEEP(iall(a, dim))
    KEEP(iany(a, dim, mask))
    KEEP(iparity(a, dim))
    KEEP([maxloc(a), minloc(a, mask), findloc(a, 3_8)])
  end subroutine

  subroutine of_other_kinds(f, i1, i2, i8, dim)
    !$omp declare target
    real, intent(in) :: f(:, :)
    integer(1), intent(in) :: i1(:, :)
    integer(2), intent(in) :: i2(:)
    integer(8), intent(in) :: i8(:, :, :)
    integer, intent(in) :: dim
    complex(8), allocatable :: z(:, :)
    complex, allocatable :: c(:)
    KEEP([sum(f), product(f), maxval(f), minval(f), norm2(f), norm2(f * 1e30), sum(f(:, 1), 1)])
    KEEP(maxval(f, dim))
    KEEP([maxval(i1), minval(i1), iall(i1), sum(i1, abs(i1) < 5)])
    KEEP([sum(i2), maxval(i2), iparity(i2)])
    KEEP([sum(i8), maxval(i8), minval(i8), iany(i8), maxloc(i8, kind=8)])
    KEEP([maxloc(f), minloc(i1), maxloc(i2, 1), findloc(i1 > 0, .true.)])
    z = cmplx(f, 1 - f, 8)
    c = cmplx(i2, 2)
    KEEP([sum(z), product(z), dot_product(z(:, 1), c)])
    KEEP([sum(c, i2 > 0), product(c), dot_product(c, f(:, 1))])
    KEEP(sum(z, dim))
    KEEP(findloc(z, (1, 0)))
    KEEP(matmul(c, z))
    KEEP(matmul(transpose(i1), c))
  end subroutine

  subroutine of_logicals(a, b, dim)
    !$omp declare target
    logical, intent(in) :: a(:, :, :)
    logical(1), intent(in) :: b(:, :)
    integer, intent(in) :: dim
    KEEP([logical :: all(a), any(a), parity(a), all(b), any(b), dot_product(a(:, 1, 1), b(:, 1))])
    KEEP([count(a), count(b)])
    KEEP(all(a, dim))
    KEEP(any(a, dim))
    KEEP(parity(b, 1))
    KEEP(count(a, dim, kind=1))
    KEEP(matmul(transpose(a(:, :, 1)), b))
  end subroutine

  subroutine of_products(a, b, v)
    !$omp declare target
    real(8), intent(in) :: a(:, :), b(:, :), v(:)
    real(8), allocatable :: t(:, :)
    t = transpose(a)
    KEEP(t)
    KEEP([norm2(a), norm2(a, 1), norm2(a * 1d200, 2)])
    KEEP(matmul(t, b))
    KEEP(matmul(transpose(a), b))
    KEEP(matmul(t, v))
    KEEP(matmul(real(v), real(b)))
    KEEP(matmul(int(t, 8), real(b)))
    KEEP(matmul(int(t), int(b, 2)))
    KEEP([dot_product(v, b(:, 1)), dot_product(int(v), v)])
    KEEP(dot_product(int(v), int(a(:, 1))))
  end subroutine
end module
