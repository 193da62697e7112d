! For a device, flang deletes every call of a procedure that is not
! `declare target`, also its own calls that initialise and destroy the
! private copy of a derived type. After a source, this keeps those.
! It suits both source forms, and leaves no code.
      subroutine ferry_keep_private_calls()
      interface
      subroutine ferry_init() bind(c, name='_FortranAInitialize')
      end subroutine
      subroutine ferry_clone() bind(c, name='_FortranAInitializeClone')
      end subroutine
      subroutine ferry_destroy() bind(c, name='_FortranADestroy')
      end subroutine
      end interface
!$omp declare target (ferry_init, ferry_clone, ferry_destroy)
      end subroutine
