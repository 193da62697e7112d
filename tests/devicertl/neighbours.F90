! Two kernels that need nothing of the device library, and with WITH_LIBRARY a third that needs much of it.
subroutine triad(a, b, c, n)
  real(8) :: a(n), b(n), c(n)
  !$omp target teams distribute parallel do
  do i = 1, n
    a(i) = b(i) + 3 * c(i)**2
  end do
end subroutine

subroutine add_up(a, n, total)
  real(8) :: a(n), total
  !$omp target teams distribute parallel do reduction(+: total)
  do i = 1, n
    total = total + a(i)
  end do
end subroutine

#ifdef WITH_LIBRARY
subroutine complain(a, n)
  real(8) :: a(3, n)
  !$omp target teams distribute parallel do
  do i = 1, n
    if (norm2(a(:, i)) < 1) cycle
    print *, pack(a(:, i), a(:, i) > 0)
    error stop 'too long'
  end do
end subroutine
#endif

end
