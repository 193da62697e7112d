! Wasteful programs in which the obvious data region would be wrong. Each prints what it computes.
module traps
  use state
  implicit none
contains
  subroutine bump(values)
    real(8) :: values(:)
    integer :: i
    !$omp target teams distribute parallel do map(tofrom: values)
    do i = 1, length
      values(i) = values(i) + i
    end do
  end subroutine

  subroutine bound_function()
    type(mesh_t) :: mesh
    integer :: step
    allocate(mesh%cells(length), source=0d0)
    do step = 1, steps
      call bump(mesh%cells)
      print *, mesh%total()
    end do
  end subroutine

  subroutine generic_function()
    integer :: step
    do step = 1, steps
      call bump(field)
      print *, probe(3)
    end do
  end subroutine

  subroutine defined_operator()
    integer :: step
    do step = 1, steps
      call bump(field)
      print *, 2 .at. 3
    end do
  end subroutine

  subroutine show_renamed()
    use state, only: temperature => field
    print *, temperature(3)
  end subroutine

  subroutine renamed()
    integer :: step
    do step = 1, steps
      call bump(field)
      call show_renamed()
    end do
  end subroutine

  subroutine pointer_set_elsewhere()
    real(8), target :: wind(length)
    integer :: step
    wind = 0
    call register_output(wind)
    do step = 1, steps
      call bump(wind)
      print *, output(3)
    end do
  end subroutine

  subroutine in_namelist()
    real(8) :: u(length)
    integer :: step
    namelist /dump/ u
    u = 0
    do step = 1, steps
      call bump(u)
      write(*, nml=dump)
    end do
  end subroutine

  subroutine statement_function()
    real(8) :: u(length), slope
    integer :: step, i
    slope(i) = u(i + 1) - u(i)
    u = 0
    do step = 1, steps
      call bump(u)
      print *, slope(3)
    end do
  end subroutine

  subroutine notify(listener)
    external :: listener
    call listener()
  end subroutine

  subroutine internal_callback()
    real(8) :: u(length)
    integer :: step
    u = 0
    do step = 1, steps
      call bump(u)
      call notify(show)
    end do
  contains
    subroutine show()
      print *, u(3)
    end subroutine
  end subroutine

  subroutine function_pointer()
    procedure(probe_at), pointer :: measure
    integer :: step
    measure => probe_at
    do step = 1, steps
      call bump(field)
      print *, measure(3)
    end do
  end subroutine

  subroutine read_jumps()
    character(8) :: line = "1 2 3"
    integer :: step, numbers(steps)
    do step = 1, steps
      call bump(field)
      read(line, *, end=10) numbers(1:step)
    end do
10  print *, field(3)
  end subroutine

  subroutine switched_off()
    real(8) :: total
    integer :: step, i
    do step = 1, steps
      call bump(field)
      total = 0
#ifdef OFFLOAD_THE_SUM
      !$omp target teams distribute parallel do reduction(+: total)
#endif
      do i = 1, length
        total = total + field(i)
      end do
      print *, total
    end do
  end subroutine

  subroutine optional_clause()
    real(8) :: u(length), v(length)
    integer :: step
    u = 0; v = 1
    do step = 1, steps
      !$omp target map(tofrom: u) &
#ifdef NEVER
      !$omp& map(to: missing) &
#endif
      !$omp& map(to: v)
      u(3) = u(3) + v(3)
      !$omp end target
      print *, u(3)
    end do
  end subroutine

  subroutine included()
    integer :: step
    do step = 1, steps
      call bump(field)
      include "show.inc"
    end do
  end subroutine

  subroutine preprocessed_include()
    integer :: step
    do step = 1, steps
      call bump(field)
#include "show.inc"
    end do
  end subroutine

#define CENTRE field(3)
  subroutine in_macro()
    integer :: step
    do step = 1, steps
      call bump(field)
      print *, CENTRE
    end do
  end subroutine

  subroutine labelled_loop()
    integer :: step, pass
    pass = 0
20  do step = 1, steps
      call bump(field)
    end do
    pass = pass + 1
    print *, field(3)
    if (pass < 2) goto 20
  end subroutine

  subroutine strided_actual()
    real(8) :: grid(2, length)
    integer :: step
    grid = 0
    do step = 1, steps
      call bump_explicit(grid(1, :))
    end do
    print *, grid(1, 3)
  end subroutine

  subroutine bump_explicit(values)
    real(8) :: values(length)
    !$omp target
    values(3) = values(3) + 1
    !$omp end target
  end subroutine

  subroutine bump_front(values, count)
    integer :: count
    real(8) :: values(count)
    !$omp target
    values(3) = values(3) + 1
    !$omp end target
  end subroutine

  subroutine part_of_a_large_array()
    real(8), allocatable :: pool(:)
    integer :: step
    allocate(pool(100 * length), source=0d0)
    do step = 1, steps
      call bump_front(pool, length)
    end do
    print *, pool(3)
  end subroutine

  subroutine in_block()
    integer :: step
    do step = 1, steps
      call bump(field)
      block
        real(8) :: spare(int(field(1)))
        print *, size(spare)
      end block
    end do
  end subroutine

  subroutine else_if()
    integer :: step
    do step = 1, steps
      call bump(field)
      if (step < 0) then
        print *, 0
      else if (field(1) > 3) then
        print *, step
      end if
    end do
  end subroutine

  subroutine size_of_pack()
    integer :: step
    do step = 1, steps
      call bump(field)
      print *, size(pack(field, field > 1000))
    end do
  end subroutine
end module

program main
  use traps
  implicit none
  character(32) :: name
  call get_command_argument(1, name)
  if (name == "bound_function") call bound_function()
  if (name == "generic_function") call generic_function()
  if (name == "defined_operator") call defined_operator()
  if (name == "renamed") call renamed()
  if (name == "pointer_set_elsewhere") call pointer_set_elsewhere()
  if (name == "in_namelist") call in_namelist()
  if (name == "statement_function") call statement_function()
  if (name == "internal_callback") call internal_callback()
  if (name == "function_pointer") call function_pointer()
  if (name == "read_jumps") call read_jumps()
  if (name == "switched_off") call switched_off()
  if (name == "optional_clause") call optional_clause()
  if (name == "included") call included()
  if (name == "preprocessed_include") call preprocessed_include()
  if (name == "in_macro") call in_macro()
  if (name == "labelled_loop") call labelled_loop()
  if (name == "strided_actual") call strided_actual()
  if (name == "part_of_a_large_array") call part_of_a_large_array()
  if (name == "in_block") call in_block()
  if (name == "else_if") call else_if()
  if (name == "size_of_pack") call size_of_pack()
end program
