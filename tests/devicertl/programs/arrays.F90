! Assignment, allocation and the intrinsics that rearrange, for numbers, strings and derived types.
#define KEEP(...) line = __LINE__; call keep(__VA_ARGS__)
module exercises
  use compared
  implicit none
  type point
    real(8) :: x(2) = [1, 2]
    integer :: id = 7
    character(3) :: tag = 'ab'
  end type
  type, extends(point) :: heavy
    real, allocatable :: mass(:)
  end type
  type cell
    integer :: before = 1
    real(8), allocatable :: values(:, :)
    type(heavy) :: pair(2)
    character(:), allocatable :: name
    real(8), pointer :: link => null()
    type(cell), allocatable :: next
    integer :: after = 2
  end type
contains
  subroutine exercise()
    !$omp declare target
    real(8), allocatable :: a(:, :), v(:)
    integer :: m, n
    m = between(1, 5)
    n = between(2, 4)
    allocate (a(-1:m - 2, 2 * n), v(2 * m + 3))
    call fill(a)
    call fill(v)
    call assignments(a(:, ::2), v, m)
    call allocations(a, v)
    call rearrangements(a(:, 2::2), v(::2), between(1, 2), between(-6, 6))
    call strings(word(between(0, 7)), word(between(0, 2)), between(0, 1) == 1)
    call derived_types(a, between(0, 7))
    call polymorphism(m)
  end subroutine

  subroutine double_explicit_shape(v, n)
    !$omp declare target
    integer, intent(in) :: n
    real(8), intent(inout) :: v(n)
    v = 2 * v
  end subroutine

  subroutine assignments(a, v, m)
    !$omp declare target
    real(8), intent(inout) :: a(:, :), v(:)
    integer, intent(in) :: m
    real(8), allocatable :: b(:, :), w(:)
    integer :: i, order(3)
    b = a
    KEEP(b)
    a = a(m:1:-1, :)
    a(:, 2:) = a(:, :size(a, 2) - 1)
    KEEP(a)
    v(2:) = v(:size(v) - 1)
    v(:m) = v(3:m + 2)
    v(::2) = v(size(v))
    KEEP(v)
    w = v(:m)
    w = [w, v(m:1:-1), (dble(i), i=1, int(abs(4 * v(2))))]
    w = w(2:)
    KEEP([w, dble(lbound(w)), dble(size(w))])
    where (v > 0) v = v(size(v):1:-1)
    forall (i=1:m) a(i, :i / 2) = a(m + 1 - i, :i / 2)
    v([2, 1]) = v(:2)
    order = [3, 1, 2]
    forall (i=1:3) order(order(i)) = i
    v(order) = v(:3)
    call double_explicit_shape(v(::2), m)
    b = 3
    KEEP([v, a, b])
  end subroutine

  subroutine allocations(a, v)
    !$omp declare target
    real(8), allocatable, intent(in) :: a(:, :)
    real(8), intent(in), target :: v(:)
    real(8), allocatable :: b(:, :), c(:, :)
    real(8), pointer :: p(:), q(:, :)
    integer :: stat(3)
    allocate (b, source=a)
    allocate (c, mold=a)
    KEEP([lbound(b), ubound(c)])
    allocate (b(1, 1), stat=stat(1))
    call move_alloc(b, c)
    deallocate (b, stat=stat(2))
    allocate (b(2:1, 3), source=1d0, stat=stat(3))
    KEEP([stat, shape(b), lbound(c)])
    KEEP(c)
    b = a
    KEEP(lbound(b))
    allocate (p(0:5), source=v(1))
    q(1:2, 0:2) => p
    KEEP([q])
    KEEP([associated(p, v), associated(p, p(::1)), associated(p, p(::2)), is_contiguous(v(::size(a, 1)))])
    deallocate (p)
    call any_rank(a)
  end subroutine

  subroutine any_rank(a)
    !$omp declare target
    real(8), intent(in) :: a(..)
    KEEP([shape(a), lbound(a), ubound(a), size(a), size(a, 2)])
  end subroutine

  subroutine rearrangements(a, v, dim, shift)
    !$omp declare target
    real(8), intent(in) :: a(:, :), v(:)
    integer, intent(in) :: dim, shift
    KEEP(reshape(a, [size(a, 2), size(a, 1)]))
    KEEP(reshape(a, [2, 3, 4], v, [3, dim, 3 - dim]))
    KEEP(spread(a, dim + 1, shift))
    KEEP(spread(v(1), 1, 3))
    KEEP(pack(a, a > 0))
    KEEP(pack(v, v > 0, -v))
    KEEP(unpack([a], a < 0, a + 9))
    KEEP(cshift(v, shift))
    KEEP(cshift(a, shift, dim))
    KEEP(cshift(a, int(4 * a(:, 1)), 2))
    KEEP(eoshift(v, shift))
    KEEP(eoshift(a, shift / 2, 9d0, dim))
    KEEP(eoshift(a, int(a(1, :)), a(1, :)))
    KEEP(transfer(a, [0_2]))
    KEEP(transfer(v, 0, 3))
    KEEP(transfer(v(2:), (0d0, 0d0)))
  end subroutine

  function word(length)
    !$omp declare target
    integer, intent(in) :: length
    character(:), allocatable :: word
    integer :: at, pick
    allocate (character(length) :: word)
    do at = 1, length
      pick = between(1, 4)
      word(at:at) = '  ab'(pick:pick)
    end do
  end function

  subroutine strings(s, t, back)
    !$omp declare target
    character(*), intent(in) :: s, t
    logical, intent(in), optional :: back
    character(4) :: fixed(3)
    character(5), allocatable :: kept_length(:)
    character(:), allocatable :: grown, many(:)
    character(3, 4) :: wide
    KEEP([s == t, s < t, lgt(t, s)])
    KEEP([index(s, t), index(s, t, back), scan(s, t), scan(s, t, back), verify(s, t), verify(s, t, back), len_trim(s)])
    KEEP(trim(s) // adjustl(s) // adjustr(s) // repeat(t, len(s)))
    fixed = s
    fixed(2) = t
    fixed(:)(2:) = fixed(3:1:-1)
    KEEP(fixed)
    KEEP(adjustr(fixed))
    KEEP([maxval(fixed), minval(fixed, fixed /= s)])
    KEEP([maxloc(fixed), minloc(fixed, back=back), findloc(fixed, t)])
    KEEP(maxval(spread(fixed, 1, 2), 2))
    KEEP(eoshift(fixed, 1))
    kept_length = fixed
    KEEP(kept_length)
    grown = s
    grown = grown // t // '.'
    grown = grown(2:)
    KEEP(grown)
    many = [s // t, t // s]
    KEEP(many)
    wide = s
    KEEP([index(wide, 4_'a'), scan(wide, 4_'b '), merge(1, 0, wide < 4_'ab')])
  end subroutine

  subroutine keep_cell(first)
    !$omp declare target
    type(cell), intent(in), target :: first
    type(cell), pointer :: c
    c => first
    do
      KEEP([c%before, c%after, c%pair%id])
      KEEP([allocated(c%values), allocated(c%name), allocated(c%pair(1)%mass), associated(c%link)])
      if (allocated(c%values)) call keep([c%values, dble(lbound(c%values))])
      if (allocated(c%name)) call keep(c%name)
      if (allocated(c%pair(2)%mass)) call keep(c%pair(2)%mass)
      if (.not. allocated(c%next)) exit
      c => c%next
    end do
  end subroutine

  subroutine derived_types(a, length)
    !$omp declare target
    real(8), allocatable, intent(in) :: a(:, :)
    integer, intent(in) :: length
    type(point), allocatable :: points(:)
    type(cell) :: one, other, saved
    type(cell), allocatable :: cells(:)
    integer :: at
    allocate (points(3))
    points%id = [1, 2, 3]
    points = points(3:1:-1)
    KEEP([points%id, int(points%x(2))])
    KEEP(points%tag)
    call keep_cell(one)
    one%values = a
    one%pair(2)%mass = real(a(:, 1))
    do at = 1, length
      other = one
      one%next = other
      one%name = word(at)
      one%after = at
    end do
    other = one
    one%values = 0
    call keep_cell(other)
    ! flang's runtime frees the value before it has read it, so the host goes by way of a copy.
    if (length > 0 .and. omp_is_initial_device()) then
      saved = other%next
      other = saved
    else if (length > 0) then
      other = other%next
    end if
    call keep_cell(other)
    cells = [one, other, cell(pair=heavy())]
    cells(2:) = cells(:2)
    cells = cshift(cells, 1)
    one%pair(2)%mass = 5
    do at = 1, 3
      call keep_cell(cells(at))
    end do
  end subroutine

  subroutine polymorphism(m)
    !$omp declare target
    integer, intent(in) :: m
    class(point), allocatable :: p, q
    class(*), allocatable :: anything
    allocate (p)
    if (m > 2) p = heavy(id=m, mass=[1.0, real(m)])
    allocate (q, source=p)
    KEEP([same_type_as(p, q), same_type_as(p, point()), extends_type_of(p, point()), extends_type_of(point(), p)])
    deallocate (p)
    select type (q)
    class is (heavy)
      KEEP(q%mass)
    type is (point)
      KEEP(q%x)
    end select
    anything = m
    if (m > 3) anything = q
    select type (anything)
    type is (integer)
      KEEP(anything)
    class is (point)
      KEEP(-anything%id)
    end select
  end subroutine
end module
