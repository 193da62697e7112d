! What the Fortran test programs share.
module checks
  use iso_c_binding, only: c_associated, c_loc, c_ptr
  use omp_lib
  implicit none
contains
  subroutine check(holds, what)
    logical, intent(in) :: holds
    character(*), intent(in) :: what
    if (.not. holds) error stop 'failed: ' // what
  end subroutine

  ! Proves that regions run on a device, and on Ferry.
  subroutine begin_checks()
    interface
      type(c_ptr) function dlsym(library, name) bind(c)
        import
        integer(8), value :: library
        character :: name(*)
      end function
    end interface
    logical :: on_host
    call check(c_associated(dlsym(0_8, 'ferry_version' // achar(0))), 'the runtime is Ferry')
    on_host = .true.
    !$omp target map(tofrom: on_host)
    on_host = omp_is_initial_device()
    !$omp end target
    call check(.not. on_host, 'a region runs on the device')
  end subroutine

  logical function is_present(address)
    type(c_ptr), intent(in) :: address
    is_present = omp_target_is_present(address, omp_get_default_device()) /= 0
  end function
end module
