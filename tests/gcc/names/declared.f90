module declared
  implicit none
  type pair_t
    integer :: first, second
  end type
  integer :: table(4), scalar, original(2)
  type(pair_t) :: pair
  !$acc declare create(table, scalar, original, pair)
end module

module hiding
  implicit none
  private
  integer :: table(4) = 0
end module

module passing_on
  use hiding
  use declared, renamed => original
end module
