program updating
  use transfers
  implicit none
  integer, allocatable :: heap(:)
  integer :: absent(4), seen(5)
  allocate(heap(4), source=0)
  !$acc enter data copyin(heap)
  table = 1; scalar = 2; renamed = 3; heap = 4; pair = pair_t(5, 6)
  call send()
  !$acc update device(scalar, heap, &
  !$acc& pair)
  !$acc serial copyout(seen)
  seen = [table(4), scalar, renamed(2), heap(1), pair%second]
  table = 10; scalar = 20; renamed = 30; heap = 40
  !$acc end serial
  if (any(seen /= [1, 2, 3, 4, 6])) error stop 1
  call fetch()
  if (any(table /= 10) .or. any(renamed /= 30) .or. scalar /= 2) error stop 2

  pair%second = 60
  !$acc update self(absent, scalar, heap(1:2)) device(pair) if_present async(1)
  !$acc wait(1)
  if (scalar /= 20 .or. any(heap /= [40, 40, 4, 4])) error stop 3
  scalar = 0
  !$acc update self(scalar) if(command_argument_count() > 0)
  if (scalar /= 0) error stop 4

  call send_both(table)
  table = 100
  call send_both(heap)
  !$acc serial copyout(seen)
  seen(1:2) = [table(1), pair%second]
  !$acc end serial
  if (any(seen(1:2) /= [100, 60])) error stop 5
end program
