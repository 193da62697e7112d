module grid
  implicit none
  type op_t
    integer :: n
    real, allocatable :: weights(:)
    real, pointer :: halo(:) => null()
  end type
  real, allocatable :: u(:, :)
  real :: fixed(100), original(7)
  real, pointer :: view(:)
  type(op_t) :: shared_op
end module
