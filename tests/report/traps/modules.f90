! Wasteful programs in which a name means something else, or nothing, in the loop's own procedure.
module kernels
  implicit none
  integer, parameter :: length = 1000, steps = 6
  type sealed_t
    private
    real(8) :: hidden(length) = 0
  end type
  type grid_t
    real(8), allocatable :: cells(:)
  end type
  type scheme_t
  contains
    procedure :: advance => do_nothing
  end type
  type, extends(scheme_t) :: explicit_t
    real(8) :: stage(length) = 0
  contains
    procedure :: advance => advance_explicit
  end type
  interface
    integer function clear(values, byte, count) bind(c, name="memset")
      real(8) :: values(*)
      integer, value :: byte
      integer(8), value :: count
    end function
  end interface
contains
  subroutine bump(values)
    real(8) :: values(:)
    !$omp target map(tofrom: values)
    values(3) = values(3) + 1
    !$omp end target
  end subroutine

  subroutine look_up(values)
    real(8), intent(in) :: values(length)
    real(8) :: found
    !$omp target map(to: values) map(from: found)
    found = values(3)
    !$omp end target
  end subroutine

  subroutine advance_sealed(sealed)
    type(sealed_t) :: sealed
    call bump(sealed%hidden)
  end subroutine

  subroutine do_nothing(scheme)
    class(scheme_t) :: scheme
  end subroutine

  subroutine advance_explicit(scheme)
    class(explicit_t) :: scheme
    call bump(scheme%stage)
  end subroutine
end module

module tracers
  use kernels
  private
  public :: tracer, advance_tracer, total_tracer
  real(8), target :: tracer(length) = 0
contains
  subroutine advance_tracer()
    call bump(tracer)
  end subroutine

  real(8) function total_tracer()
    total_tracer = sum(tracer)
  end function
end module

module namesakes
  real(8) :: tracer(1000) = 0
end module

module everything
  use tracers
end module

module probes
  real(8) :: probed(1000) = 0
  type probe_t
    real(8) :: value
  end type
  interface assignment(=)
    module procedure take_probe
  end interface
contains
  subroutine take_probe(probe, step)
    type(probe_t), intent(out) :: probe
    integer, intent(in) :: step
    probe%value = probed(3) + step
    print *, probe%value
  end subroutine
end module

module cases
  use kernels
  implicit none
contains
  subroutine private_component()
    type(sealed_t) :: sealed
    integer :: step
    do step = 1, steps
      call advance_sealed(sealed)
    end do
    print *, "done"
  end subroutine

  subroutine parent_type()
    class(scheme_t), allocatable :: scheme
    integer :: step
    allocate(explicit_t :: scheme)
    do step = 1, steps
      call scheme%advance()
    end do
    print *, "done"
  end subroutine

  subroutine renamed_away()
    use tracers, only: advance_tracer, salt => tracer
    integer :: step
    do step = 1, steps
      call advance_tracer()
    end do
    print *, salt(3)
  end subroutine

  subroutine other_module()
    use tracers, only: advance_tracer
    use namesakes
    integer :: step
    do step = 1, steps
      call advance_tracer()
    end do
    print *, tracer(3)
  end subroutine

  subroutine exported_again()
    use everything
    integer :: step
    do step = 1, steps
      call advance_tracer()
    end do
    print *, tracer(3)
  end subroutine

  subroutine renamed_function()
    use tracers, only: advance_tracer, tracer, mass => total_tracer
    integer :: step
    do step = 1, steps
      call advance_tracer()
      print *, mass()
    end do
  end subroutine

  subroutine defined_assignment()
    use probes
    integer :: step
    type(probe_t) :: probe
    do step = 1, steps
      call bump(probed)
      probe = step
    end do
  end subroutine

  subroutine object_assigned()
    type(grid_t) :: grid, saved
    integer :: step
    allocate(grid%cells(length), source=0d0)
    saved = grid
    do step = 1, steps
      call bump(grid%cells)
      if (step == steps) grid = saved
    end do
    print *, grid%cells(3)
  end subroutine

  subroutine array_grows()
    real(8), allocatable :: cells(:)
    integer :: step
    allocate(cells(length), source=0d0)
    do step = 1, steps
      call bump(cells)
      if (step == steps) cells = [cells, 1d0]
    end do
    print *, cells(3)
  end subroutine

  subroutine also_a_dummy()
    use tracers, only: tracer, total_tracer
    integer :: step
    call run_on(tracer)
  contains
    subroutine run_on(given)
      real(8), target :: given(:)
      do step = 1, steps
        call bump(given)
        print *, total_tracer()
      end do
    end subroutine
  end subroutine

  subroutine library_function()
    real(8) :: cells(length)
    integer :: round, status
    integer :: step
    cells = 0
    do round = 1, 3
      if (round > steps) return
      do step = 1, steps
        call bump(cells)
        if (step == 3) status = clear(cells, 0, 80_8)
      end do
      print *, cells(3)
      if (round > steps) return
    end do
  end subroutine

  subroutine split_name()
    real(8) :: cells(length)
    integer :: step
    cells = 0
    do step = 1, steps
      call bump(cells)
      print *, cel&
      &ls(3)
    end do
  end subroutine

  subroutine constant_actual()
    real(8), parameter :: table(length) = 2
    integer :: step
    do step = 1, steps
      call look_up(table)
    end do
    print *, "done"
  end subroutine
end module

program main
  use cases
  character(40) :: name
  call get_command_argument(1, name)
  if (name == "private_component") call private_component()
  if (name == "parent_type") call parent_type()
  if (name == "renamed_away") call renamed_away()
  if (name == "other_module") call other_module()
  if (name == "exported_again") call exported_again()
  if (name == "renamed_function") call renamed_function()
  if (name == "defined_assignment") call defined_assignment()
  if (name == "object_assigned") call object_assigned()
  if (name == "array_grows") call array_grows()
  if (name == "also_a_dummy") call also_a_dummy()
  if (name == "library_function") call library_function()
  if (name == "split_name") call split_name()
  if (name == "constant_actual") call constant_actual()
end program
