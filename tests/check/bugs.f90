! Fortran cases for `ferry check`: `bugs CASE LENGTH`. A comment "finds KIND VARIABLE" marks the line of each bug.
module cases
  use iso_c_binding
  implicit none
  real(8), volatile :: sink
  type field
    integer :: count
    real(8), pointer :: values(:)
  end type
  interface
    type(c_ptr) function omp_get_mapped_ptr(host, device) bind(c)
      import
      type(c_ptr), value :: host
      integer(c_int), value :: device
    end function
  end interface
contains
  subroutine shallowCopy(n)
    integer :: n
    type(field) :: f
    allocate(f%values(n))
    f%values = 1
    !$omp target map(tofrom: f)
    f%values(1) = 2 ! finds unmapped-access f
    !$omp end target
  end subroutine

  subroutine readAfterEnd(n, a, b)
    integer :: n, i
    real(8) :: a(n + 1), b(n)
    !$omp target teams distribute parallel do map(to: a(1:n)) map(from: b)
    do i = 1, n
      b(i) = 2 * a(i + 1) ! finds out-of-bounds a
    end do
  end subroutine

  subroutine fromForToFrom(n, a)
    integer :: n, i
    real(8) :: a(n)
    !$omp target teams distribute parallel do map(from: a)
    do i = 1, n
      a(i) = a(i) + 1 ! finds uninitialized a
    end do
  end subroutine

  subroutine forgottenUpdateTo(n, a, b)
    integer :: n, i
    real(8) :: a(n), b(n)
    !$omp target data map(to: a) map(from: b)
    a(n / 2) = -1
    !$omp target teams distribute parallel do
    do i = 1, n
      b(i) = 2 * a(i) ! finds stale-device a
    end do
    !$omp end target data
  end subroutine

  subroutine toForToFrom(n)
    integer :: n, i
    real(8), allocatable :: a(:)
    allocate(a(n))
    a = 1
    !$omp target teams distribute parallel do map(to: a)
    do i = 1, n
      a(i) = 2 * a(i)
    end do
    sink = a(n / 2) ! finds stale-host a
  end subroutine

  subroutine devicePointer(n, a)
    integer :: n
    real(8), target :: a(n)
    real(8), pointer :: onDevice(:)
    !$omp target data map(to: a)
    call c_f_pointer(omp_get_mapped_ptr(c_loc(a), 0), onDevice, [n])
    sink = onDevice(n) ! finds device-pointer-on-host a
    !$omp end target data
  end subroutine

  subroutine keptDevicePointer(n, a)
    integer :: n
    real(8), target :: a(n)
    real(8), pointer :: onDevice(:)
    !$omp target data map(to: a)
    call c_f_pointer(omp_get_mapped_ptr(c_loc(a), 0), onDevice, [n])
    !$omp end target data
    !$omp target has_device_addr(onDevice)
    onDevice(2) = 0 ! finds use-after-unmap a
    !$omp end target
  end subroutine

  subroutine beyondHeapBlock(n, a)
    integer :: n
    real(8) :: a(n + 2)
    !$omp target enter data map(alloc: a) ! finds oversized-map a
    !$omp target exit data map(release: a)
  end subroutine

  subroutine neverUnmapped(n, a)
    integer :: n
    real(8) :: a(n)
    !$omp target enter data map(to: a) ! warns leak a
    !$omp target
    a(1) = a(1)
    !$omp end target
  end subroutine

  subroutine correct(n)
    integer :: n, i, step
    real(8), allocatable :: a(:), scratch(:)
    real(8) :: total
    allocate(a(n), scratch(n))
    a = 1
    total = 0
    !$omp target enter data map(to: a) map(alloc: scratch)
    do step = 1, 2
      !$omp target teams distribute parallel do
      do i = 1, n
        scratch(i) = a(i) + 1
      end do
      !$omp target teams distribute parallel do reduction(+: total)
      do i = 1, n
        a(i) = scratch(i)
        total = total + a(i)
      end do
    end do
    !$omp target exit data map(from: a) map(release: scratch)
    if (total /= 5 * n .or. sum(a) /= 3 * n) stop 3
  end subroutine
end module

program bugs
  use cases
  implicit none
  character(32) :: name, length
  integer :: n
  real(8), allocatable :: a(:), b(:)
  call get_command_argument(1, name)
  call get_command_argument(2, length)
  read(length, *) n
  allocate(a(n + 1), b(n))
  a = 1
  select case (name)
  case ('shallowCopy'); call shallowCopy(n)
  case ('readAfterEnd'); call readAfterEnd(n, a, b)
  case ('fromForToFrom'); call fromForToFrom(n, a)
  case ('forgottenUpdateTo'); call forgottenUpdateTo(n, a, b)
  case ('toForToFrom'); call toForToFrom(n)
  case ('devicePointer'); call devicePointer(n, a)
  case ('keptDevicePointer'); call keptDevicePointer(n, a)
  case ('beyondHeapBlock'); call beyondHeapBlock(n, a)
  case ('neverUnmapped'); call neverUnmapped(n, a)
  case ('correct'); call correct(n)
  case default; stop 2
  end select
end program
