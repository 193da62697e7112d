! A kernel prints, and then ends in the way that the argument names.
module types
  type finalized
    integer :: id = 0
  contains
    final :: finalize
  end type
contains
  subroutine finalize(value)
    !$omp declare target
    type(finalized), intent(inout) :: value
    value%id = -1
  end subroutine

  subroutine end_as(how, v)
    !$omp declare target
    character(*), intent(in) :: how
    real, intent(inout) :: v(:)
    type(finalized), allocatable :: object
    print '(a, 1x, a)', 'kernel:', trim(how)
    if (how == 'stop') stop
    if (how == 'code') stop size(v)
    if (how == 'text') error stop 'negative ' // 'density'
    if (how == 'quiet') error stop 9, quiet=.true.
    if (how == 'shapes') v(1) = dot_product(v, v(2:))
    if (how == 'final') allocate (object)
  end subroutine
end module

program main
  use types
  character(10) :: how
  real :: v(3) = 1
  call get_command_argument(1, how)
  write (*, '(a)', advance='no') 'before, '
  !$omp target map(to: how, v)
  call end_as(how, v)
  !$omp end target
  print '(a)', 'after'
end program
