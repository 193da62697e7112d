! The module that traps.F90 uses.
module state
  implicit none
  integer, parameter :: length = 1000, steps = 6
  real(8), target :: field(length) = 0
  real(8), pointer :: output(:)
  type mesh_t
    real(8), allocatable :: cells(:)
  contains
    procedure :: total => total_of_mesh
  end type
  interface probe
    module procedure probe_at
  end interface
  interface operator(.at.)
    module procedure scaled_probe
  end interface
contains
  real(8) function total_of_mesh(mesh)
    class(mesh_t) :: mesh
    total_of_mesh = sum(mesh%cells)
  end function

  real(8) function probe_at(i)
    integer :: i
    probe_at = field(i)
  end function

  real(8) function scaled_probe(scale, i)
    integer, intent(in) :: scale, i
    scaled_probe = scale * field(i)
  end function

  subroutine register_output(values)
    real(8), target :: values(:)
    output => values
  end subroutine
end module
