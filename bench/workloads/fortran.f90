! Regions over seven present arrays, in the ways that Fortran programs pass them. fortran.c lists them as workloads.
module workloads
  use iso_c_binding, only: c_bool, c_long
  implicit none
  integer, parameter :: length = 11
  real(8), allocatable :: a(:), b(:), c(:), d(:), e(:), f(:), g(:)
  type fields
    real(8), allocatable :: a(:), b(:), c(:), d(:), e(:), f(:), g(:)
  end type
  type(fields) :: state
contains
  subroutine start_arrays() bind(c, name='startFortranArrays')
    allocate(a(length), b(length), c(length), d(length), e(length), f(length), g(length), source=0d0)
    !$omp target enter data map(to: a, b, c, d, e, f, g)
  end subroutine

  ! Whether only the device's copies have changed, by one for each run.
  logical(c_bool) function finish_arrays(runs) bind(c, name='finishFortranArrays')
    integer(c_long), value :: runs
    finish_arrays = a(1) == 0
    !$omp target exit data map(from: a, b, c, d, e, f, g)
    finish_arrays = finish_arrays .and. all([a(1), b(1), c(1), d(1), e(1), f(1), g(1)] == runs)
    deallocate(a, b, c, d, e, f, g)
  end function

  subroutine run_allocatables(count) bind(c, name='runAllocatables')
    integer(c_long), value :: count
    integer(c_long) :: run
    do run = 1, count
      !$omp target
      a(1) = a(1) + 1; b(1) = b(1) + 1; c(1) = c(1) + 1; d(1) = d(1) + 1
      e(1) = e(1) + 1; f(1) = f(1) + 1; g(1) = g(1) + 1
      !$omp end target
    end do
  end subroutine

  subroutine increment(t, u, v, w, x, y, z)
    real(8) :: t(:), u(:), v(:), w(:), x(:), y(:), z(:)
    !$omp target
    t(1) = t(1) + 1; u(1) = u(1) + 1; v(1) = v(1) + 1; w(1) = w(1) + 1
    x(1) = x(1) + 1; y(1) = y(1) + 1; z(1) = z(1) + 1
    !$omp end target
  end subroutine

  subroutine run_dummies(count) bind(c, name='runDummies')
    integer(c_long), value :: count
    integer(c_long) :: run
    do run = 1, count
      call increment(a, b, c, d, e, f, g)
    end do
  end subroutine

  subroutine run_concurrent(count) bind(c, name='runConcurrent')
    integer(c_long), value :: count
    integer(c_long) :: run
    integer :: i
    do run = 1, count
      do concurrent (i = 1:length)
        a(i) = a(i) + 1; b(i) = b(i) + 1; c(i) = c(i) + 1; d(i) = d(i) + 1
        e(i) = e(i) + 1; f(i) = f(i) + 1; g(i) = g(i) + 1
      end do
    end do
  end subroutine

  subroutine start_components() bind(c, name='startComponents')
    allocate(state%a(length), state%b(length), state%c(length), state%d(length), source=0d0)
    allocate(state%e(length), state%f(length), state%g(length), source=0d0)
    !$omp target enter data map(to: state)
  end subroutine

  subroutine run_components(count) bind(c, name='runComponents')
    integer(c_long), value :: count
    integer(c_long) :: run
    do run = 1, count
      !$omp target
      state%a(1) = state%a(1) + 1; state%b(1) = state%b(1) + 1; state%c(1) = state%c(1) + 1
      state%d(1) = state%d(1) + 1; state%e(1) = state%e(1) + 1; state%f(1) = state%f(1) + 1
      state%g(1) = state%g(1) + 1
      !$omp end target
    end do
  end subroutine

  logical(c_bool) function finish_components(runs) bind(c, name='finishComponents')
    integer(c_long), value :: runs
    finish_components = state%a(1) == 0
    !$omp target exit data map(from: state)
    finish_components = finish_components .and. state%a(1) == runs .and. state%g(1) == runs
    deallocate(state%a, state%b, state%c, state%d, state%e, state%f, state%g)
  end function
end module
