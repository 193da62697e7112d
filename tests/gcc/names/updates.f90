! GCC leaves each of these whole `declare` variables out of its update's list.
module transfers
  use passing_on
  implicit none
contains
  ! To the optimiser, these two are the same.
  subroutine send()
    !$acc update device(table, renamed)
  end subroutine

  subroutine fetch()
    !$acc update self(table, renamed)
  end subroutine

  ! The first call's argument is the variable itself.
  subroutine send_both(argument)
    integer :: argument(4)
    !$acc update device(argument, table)
  end subroutine
end module
