! Writes the same statements on the host and in a kernel, each to a scratch file, and compares the files.
module statements
  implicit none
  type inner
    complex :: c(2)
    character(3) :: tag
  end type
  type outer
    integer(2) :: id
    type(inner) :: parts(2)
    logical :: flag
  end type
contains
  subroutine write_everything(unit, a, format)
    !$omp declare target
    integer, intent(in) :: unit
    real(8), intent(in) :: a(:, :)
    character(*), intent(in) :: format
    type(outer) :: record
    integer :: i, status
    record = outer(5, inner(cmplx(a(1, 1), 2), 'xy'), .true.)
    write (unit, *) 'cell', 1_1, -2_2, 3, huge(1_8), real(a(2, 1)), a(1, 2), a(1, 1) > 0, (1.5, -2), (1d-9, 2d0), ''
    write (unit, *) a(3:1:-2, :), a(:0, 1), int(a(:, 1), 2), a(:, 2) > 0.5, ['ab', 'cd'], record
    write (unit, format) (i, a(i, 1), i=1, 3)
    write (unit, '(a, 1x)', advance='no', iostat=status) 'no line end'
    write (unit, 10, decimal='comma', sign='plus', round='up') a(1, 1), status
    write (unit, *, delim='quote') 'quoted'
    write (unit, *)
    flush (unit)
    call flush(unit)
10  format(f8.3, t20, i0 / 'next line')
  end subroutine
end module

program main
  use checks
  use statements
  implicit none
  integer, parameter :: host = 20, device = 21, threads = 300
  character(200) :: expected, found
  real(8) :: a(3, 2)
  integer :: i, number, square, status
  logical :: seen(threads)
  call begin_checks()
  open (host, status='scratch')
  open (device, status='scratch')
  a = reshape([(sin(dble(i))**i, i=1, 6)], shape(a))
  call write_everything(host, a, '(*(i3, es12.4))')
  !$omp target map(to: a)
  call write_everything(device, a, '(*(i3, es12.4))')
  !$omp end target
  !$omp target teams distribute parallel do
  do i = 1, threads
    write (device, *) i, i * i
  end do

  rewind (host)
  rewind (device)
  do
    read (host, '(a)', iostat=status) expected
    if (status /= 0) exit
    read (device, '(a)') found
    call check(found == expected, trim(found) // ' is ' // trim(expected))
  end do
  seen = .false.
  do i = 1, threads
    read (device, *) number, square
    call check(square == number**2, 'the lines of different threads stay apart')
    seen(number) = .true.
  end do
  call check(all(seen), 'every thread has written')
end program
