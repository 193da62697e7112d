! Mapping bugs in OpenACC, one to a subroutine, and correct cases beside them. `PROGRAM CASE LENGTH` runs one.
module cases
  use iso_c_binding
  use openacc
  implicit none
  type :: grid
    real(8), allocatable :: cells(:)
  end type
  real(8), volatile :: sink
  real(8) :: factor = 1, table(16)
  !$acc declare copyin(factor)
  real(8), allocatable :: a(:), b(:)
contains
  pure real(8) function scaled(value)
    !$acc routine seq
    real(8), value :: value
    scaled = factor * value
  end function

  subroutine shallow_copy(n)
    integer :: n, i
    type(grid) :: mesh
    allocate(mesh%cells(n))
    !$acc parallel loop copy(mesh)
    do i = 1, n
      mesh%cells(i) = i ! finds unmapped-access mesh
    end do
  end subroutine

  subroutine short_section(n)
    integer :: n, i
    !$acc parallel loop copyin(a(1:n-1)) copyout(b)
    do i = 1, n
      b(i) = 2 * a(i) ! finds out-of-bounds a
    end do
  end subroutine

  subroutine short_static_section(n)
    integer :: n
    table = n
    !$acc serial copy(table(1:8))
    table(1) = table(min(n, 9)) ! finds out-of-bounds table
    !$acc end serial
  end subroutine

  subroutine copyout_for_copy(n)
    integer :: n, i
    !$acc parallel loop copyout(a)
    do i = 1, n
      a(i) = a(i) + 1 ! finds uninitialized a
    end do
  end subroutine

  subroutine static_never_sent(n)
    integer :: n
    table = n
    !$acc serial copyout(table)
    table(2) = table(2) + 1 ! finds uninitialized table
    !$acc end serial
  end subroutine

  subroutine forgotten_update_device(n)
    integer :: n, i
    !$acc data copyin(a) copyout(b)
    a(n) = -1
    !$acc parallel loop
    do i = 1, n
      b(i) = 2 * a(i) ! finds stale-device a
    end do
    !$acc end data
  end subroutine

  subroutine declared_not_updated(n)
    integer :: n
    factor = 3
    !$acc serial copyout(b)
    b(:) = multiple(n)
    !$acc end serial
  contains
    real(8) function multiple(count)
      !$acc routine seq
      integer, value :: count
      multiple = count * factor ! finds stale-device factor
    end function
  end subroutine

  subroutine forgotten_update_self(n)
    integer :: n, i
    !$acc data copy(a)
    !$acc parallel loop
    do i = 1, n
      a(i) = -i
    end do
    sink = a(n) ! finds stale-host a
    !$acc end data
  end subroutine

  subroutine copyin_for_copy(n)
    integer :: n, i
    !$acc parallel loop copyin(a)
    do i = 1, n
      a(i) = -i
    end do
    sink = a(n) ! finds stale-host a
  end subroutine

  subroutine device_address_on_host(n)
    integer :: n
    real(8) :: local(4)
    local = n
    !$acc data copy(local)
    !$acc host_data use_device(local)
    sink = local(2) ! finds device-pointer-on-host local
    !$acc end host_data
    !$acc end data
  end subroutine

  subroutine released_component(n)
    integer :: n
    type(grid) :: mesh
    mesh%cells = a
    !$acc enter data copyin(mesh)
    !$acc enter data copyin(mesh%cells)
    call acc_delete(mesh%cells)
    !$acc serial present(mesh)
    mesh%cells(n) = 1 ! finds use-after-unmap mesh%cells
    !$acc end serial
    !$acc exit data delete(mesh)
  end subroutine

  subroutine oversized_section(n)
    integer :: n
    !$acc serial create(a(1:n+3)) ! finds oversized-map a
    a(1) = 1
    !$acc end serial
  end subroutine

  subroutine host_does_not_wait(n)
    integer :: n, i
    !$acc parallel loop copy(a) async(1)
    do i = 1, n
      a(i) = -i
    end do
    sink = a(n) ! finds missing-wait a
    !$acc wait
  end subroutine

  subroutine wrong_queue_awaited(n)
    integer :: n
    !$acc data copyin(a)
    !$acc update self(a) async(1)
    !$acc wait(2)
    sink = a(n) ! finds missing-wait a
    !$acc wait
    !$acc end data
  end subroutine

  subroutine two_queues(n)
    integer :: n, i
    !$acc data copy(a, b)
    !$acc parallel loop async(1)
    do i = 1, n
      a(i) = -i
    end do
    !$acc parallel loop async(2) ! finds missing-wait a
    do i = 1, n
      b(i) = a(i)
    end do
    !$acc wait
    !$acc end data
  end subroutine

  subroutine update_overtakes(n)
    integer :: n, i
    !$acc data copyin(a)
    !$acc parallel loop async
    do i = 1, n
      a(i) = -i
    end do
    !$acc update self(a) ! finds missing-wait a
    !$acc wait
    !$acc end data
  end subroutine

  subroutine sum_not_awaited(n)
    integer :: n, i
    real(8) :: total
    total = 0
    !$acc parallel loop copyin(a) reduction(+:total) async
    do i = 1, n
      total = total + a(i)
    end do
    sink = total ! finds missing-wait total
    !$acc wait
  end subroutine

  subroutine routine_not_awaited(n)
    integer :: n
    !$acc data copyin(a)
    call acc_update_self_async(a, 3)
    sink = a(n) ! finds missing-wait a
    call acc_wait(3)
    !$acc end data
  end subroutine

  subroutine scalar_is_lost(n)
    integer :: n
    real(8) :: last
    last = 0
    !$acc enter data copyin(last)
    !$acc parallel num_gangs(1) copy(a)
    last = a(n) ! finds firstprivate-scalar last
    a(1) = 0
    !$acc end parallel
    !$acc exit data copyout(last)
    sink = last
  end subroutine

  subroutine freed_while_mapped(n)
    integer :: n
    real(8), allocatable :: old(:)
    allocate(old(n), source=1d0)
    !$acc enter data copyin(old)
    call renew(old)
    !$acc serial copyin(old) copyout(b) ! finds outlived-map old
    b(:) = old
    !$acc end serial
    !$acc exit data delete(old)
  end subroutine

  pure subroutine renew(array)
    real(8), allocatable, intent(inout) :: array(:)
    integer :: n
    n = size(array)
    deallocate(array)
    allocate(array(n), source=2d0)
  end subroutine

  subroutine never_deleted(n)
    integer :: n
    !$acc enter data copyin(a) ! warns leak a
    !$acc serial present(a)
    a(n) = 1
    !$acc end serial
  end subroutine

  recursive subroutine add_later(values, amount, queue)
    real(8) :: values(:)
    integer :: amount, queue, i
    !$acc parallel loop present(values) async(queue)
    do i = 1, size(values)
      values(i) = values(i) + scaled(1d0 * amount)
    end do
  end subroutine

  subroutine ordered_queues(n)
    integer :: n, step
    factor = 2
    call acc_update_device(factor, 8)
    !$acc enter data copyin(a, b) async(1)
    !$acc wait(1) async(2)
    do step = 1, 3
      call add_later(a, step, 1)
      call add_later(b, step, 2)
    end do
    !$acc kernels present(a, b) async(3) wait(1, 2)
    a(:) = a + b
    !$acc end kernels
    call acc_wait_async(3, 4)
    !$acc exit data copyout(a) delete(b) async(4)
    do while (.not. acc_async_test(4))
    end do
    if (a(n) /= 26) error stop
  end subroutine

  subroutine scalars_and_statics(n)
    integer :: n, i, step
    real(8) :: total, unset
    total = 0
    do step = 1, 3
      table = step
      !$acc parallel loop reduction(+:total) copyin(table(2:9))
      do i = 1, n
        unset = table(2 + mod(i, 8))
        total = total + unset
      end do
      !$acc kernels
      do i = 1, 16
        table(i) = table(i) + step
      end do
      !$acc end kernels
    end do
    if (total /= 6 * n .or. any(table /= 6)) error stop
  end subroutine

  subroutine swapped_components(n)
    integer :: n, i, step
    type(grid) :: mesh
    do step = 1, 2
      allocate(mesh%cells(n + step), source=1d0)
      !$acc enter data copyin(mesh)
      !$acc enter data copyin(mesh%cells)
      !$acc parallel loop present(mesh)
      do i = 1, n
        mesh%cells(i) = mesh%cells(i) + step
      end do
      !$acc exit data copyout(mesh%cells)
      !$acc exit data copyout(mesh)
      if (mesh%cells(n) /= 1 + step) error stop
      deallocate(mesh%cells)
    end do
  end subroutine
end module

program bugs
  use cases
  character(32) :: name, length
  integer :: n
  call get_command_argument(1, name)
  call get_command_argument(2, length)
  read (length, *) n
  allocate(a(n), b(n), source=1d0)
  select case (name)
  case ('shallow_copy'); call shallow_copy(n)
  case ('short_section'); call short_section(n)
  case ('short_static_section'); call short_static_section(n)
  case ('copyout_for_copy'); call copyout_for_copy(n)
  case ('static_never_sent'); call static_never_sent(n)
  case ('forgotten_update_device'); call forgotten_update_device(n)
  case ('declared_not_updated'); call declared_not_updated(n)
  case ('forgotten_update_self'); call forgotten_update_self(n)
  case ('copyin_for_copy'); call copyin_for_copy(n)
  case ('device_address_on_host'); call device_address_on_host(n)
  case ('released_component'); call released_component(n)
  case ('oversized_section'); call oversized_section(n)
  case ('host_does_not_wait'); call host_does_not_wait(n)
  case ('wrong_queue_awaited'); call wrong_queue_awaited(n)
  case ('two_queues'); call two_queues(n)
  case ('update_overtakes'); call update_overtakes(n)
  case ('sum_not_awaited'); call sum_not_awaited(n)
  case ('routine_not_awaited'); call routine_not_awaited(n)
  case ('scalar_is_lost'); call scalar_is_lost(n)
  case ('freed_while_mapped'); call freed_while_mapped(n)
  case ('never_deleted'); call never_deleted(n)
  case ('ordered_queues'); call ordered_queues(n)
  case ('scalars_and_statics'); call scalars_and_statics(n)
  case ('swapped_components'); call swapped_components(n)
  case default; error stop
  end select
end program
