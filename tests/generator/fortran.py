"""Fortran cases: random runs of directives on arrays with and without descriptors."""
from collections.abc import Callable, Sequence

from .case import Action, Case, do_nothing, pattern
from .fortran_arrays import Declarations, View, any_part, contiguous_part, declare_array, triplet
from .model import Item, Storage

PRELUDE = """\
module observing
  implicit none
  ! Where each array of the running case lies, also for a callee that sees only a part.
  integer(8) :: places(9)
  interface
    subroutine begin_case(ran_on_device) bind(c, name='beginCase')
      logical(1), value :: ran_on_device
    end subroutine
    subroutine fill(storage, size, salt) bind(c)
      integer(8), value :: storage, size
      integer, value :: salt
    end subroutine
    subroutine observe(name, storage, size) bind(c)
      character :: name(*)
      integer(8), value :: storage, size
    end subroutine
    subroutine require_device_address(address, storage) bind(c, name='requireDeviceAddress')
      integer(8), value :: address, storage
    end subroutine
  end interface
end module
"""
MAIN = """\
program generated
  use omp_lib
  use observing
%s
  implicit none
  character(40) :: chosen
  logical :: on_host
  on_host = .true.
  !$omp target map(tofrom: on_host)
  on_host = omp_is_initial_device()
  !$omp end target
  call begin_case(logical(.not. on_host, 1))
  call get_command_argument(1, chosen)
%s
end program
"""


class FortranCase(Case):
    """A module with two subroutines: one makes the arrays, and may pass them to the other."""

    def declare(self) -> None:
        self.parts = Declarations()
        arrays = [declare_array(self, f"array{number}", self.parts) for number in range(self.random.randint(1, 3))]
        self.storages = [array.storage for array in arrays]
        self.parts.set_up += [f"places({number}) = loc({array.name})" for number, array in enumerate(arrays, 1)]
        self.is_in_callee = self.chance(0.4)
        self.actuals: list[str] = []
        self.resident: list[View] = []  # parts of arrays that stay mapped throughout
        self.views = [self.view_of(array) for array in arrays]
        # The parts that `enter data` has mapped and `exit data` has yet to unmap.
        self.entered: list[tuple[View, list[range]]] = []

    def view_of(self, array: View) -> View:
        if not self.is_in_callee and self.chance(0.8):
            return array
        part = self.random.choice([array.bounds] * 3 + [contiguous_part(self, array)] * 3 + [any_part(self, array, [1, 1, 2])])
        view = array.part_named(f"{array.variable}_part", part)
        actual = array.name if part is array.bounds and self.is_in_callee else array.text(part)
        if self.is_in_callee:
            self.actuals.append(actual)
        else:
            self.parts.local.append(f"{view.type}, pointer :: {view.name}({view.colons})")
            # With whole dimensions written as colons, the pointer's bounds begin at 1.
            self.parts.set_up.append(f"{view.name} => {actual}")
        if not view.is_contiguous(view.bounds):
            self.may_refuse.add(view.name)
        if self.chance(0.2 if view.is_contiguous(view.bounds) else 0.7):
            self.parts.set_up.append(f"!$omp target enter data map(alloc: {array.name})")
            self.model.enter(array.items(array.bounds, "alloc"))
            self.resident.append(view)
        return view

    def repeat(self, add_directive: Callable[[], Action], rounds: int = 1) -> None:
        first = self.new_salt() % 120 + 1
        self.add(f"do key = {first}, {first + rounds - 1}")
        self.add(*(f"call fill(places({number}), {len(storage.host)}_8, key)" for number, storage in enumerate(self.storages, 1)))
        action = add_directive()
        self.add(*(f"call observe('{storage.name}' // achar(0), places({number}), {len(storage.host)}_8)"
                   for number, storage in enumerate(self.storages, 1)), "end do")
        for key in range(first, first + rounds):
            for storage in self.storages:
                storage.host[:] = pattern(len(storage.host), key)
            action(key)
            for storage in self.storages:
                self.expect(storage)

    def present(self) -> list[tuple[View, list[range]]]:
        return [*self.entered, *((view, view.bounds) for view in self.resident)]

    def enterable(self) -> list[View]:
        """For a dummy argument, flang passes a data directive no descriptor, so that gaps leave no trace."""
        return [view for view in self.views if view.is_contiguous(view.bounds) and view not in self.resident]

    def part_to_map(self, view: View) -> list[range]:
        """Within what is already mapped, since a mapping cannot grow."""
        mapped = next((part for other, part in self.entered if other is view), None)
        return mapped or (contiguous_part(self, view) if self.chance(0.25) else view.bounds)

    def list_item(self, view: View, part: Sequence[range]) -> str:
        return view.name if part is view.bounds else view.text(part)

    def enter_data(self) -> Action:
        view, map_type = self.random.choice(self.enterable()), self.random.choice(["to", "to", "alloc"])
        part = self.part_to_map(view)
        self.entered.append((view, part))
        self.add(f"!$omp target enter data map({map_type}: {self.list_item(view, part)})")
        return lambda _key: self.model.enter(view.items(part, map_type))

    def exit_data(self) -> Action:
        view, part = self.entered.pop(self.random.randrange(len(self.entered)))
        map_type = self.random.choice(["from", "from", "release", "delete"])
        if map_type == "delete":
            self.entered = [entry for entry in self.entered if entry[0] is not view]
        self.add(f"!$omp target exit data map({map_type}: {self.list_item(view, part)})")
        return lambda _key: self.model.exit(view.items(part, map_type))

    def update(self) -> Action:
        view, part = self.random.choice(self.present())
        direction = self.random.choice(["to", "from"])
        if self.is_in_callee and not view.is_contiguous(view.bounds):  # no trace, as in enterable()
            return do_nothing
        if part is view.bounds:  # flang rejects a stride in a list item
            part = self.random.choice([part, contiguous_part(self, view), contiguous_part(self, view), any_part(self, view, [1])])
        if part[:-1] != view.bounds[:-1]:  # flang passes a section's size, and not its shape
            self.may_refuse.add(view.variable)
        self.add(f"!$omp target update {direction}({self.list_item(view, part)})")
        offsets = [offset for item in view.items(part, direction) for offset in range(item.begin, item.end)]
        return lambda _key: self.model.update(direction, view.storage, offsets)

    def device_address(self) -> Action:
        view, part = self.random.choice(self.present())
        # flang takes no component in this clause.
        if part is view.bounds and view.elements(part) and "%" not in view.name:
            number, first = self.storages.index(view.storage) + 1, ", ".join(str(bounds.start) for bounds in part)
            self.add(f"!$omp target data use_device_addr({view.name})",
                     f"call require_device_address(loc({view.name}({first})), places({number}) + {view.start})",
                     "!$omp end target data",
                     f"if (loc({view.name}({first})) /= places({number}) + {view.start}) error stop 2")
        return do_nothing

    def region(self) -> Action:
        clauses, body, items = ["map(from: digests)"], ["digests(1) = 0; digests(2) = 0; digests(3) = 0"], list[Item]()
        uses = []
        for number, view in enumerate(self.random.sample(self.views, self.random.randint(1, len(self.views))), 1):
            part, map_type = self.part_to_map(view), self.random.choice(["to", "from", "tofrom", "tofrom", "alloc"])
            is_present, always = any(other is view for other, _ in self.present()), self.chance(0.15)
            if part is view.bounds and "%" not in view.name and self.chance(0.3):
                map_type, always = "tofrom", False
            else:
                modifiers = ["always"] * always + ["present"] * (is_present and self.chance(0.3))
                clauses.append(f"map({', '.join([*modifiers, map_type])}: {self.list_item(view, part)})")
            is_unset = None in self.model.read(view.storage, view.elements(part)) if is_present else map_type in ("from", "alloc")
            items += view.items(part, map_type, always)
            uses.append((view, view.elements(part), is_unset))
            body += loops_over(view, part, number, is_unset)
        self.add(f"!$omp target {' '.join(clauses)}", *body, "!$omp end target",
                 "call observe('digests' // achar(0), loc(digests), 12_8)")

        def act(key: int) -> None:
            digests = Storage("digests", [0] * 12)
            self.model.enter(items)
            for at, (view, elements, is_unset) in enumerate(uses):
                for element in elements if is_unset else []:
                    self.model.write(view.storage, range(element, element + view.element_size),
                                     key.to_bytes(view.element_size, "little"))
                digests.host[4 * at] = self.stir(view.storage, elements, key)
            self.model.exit(items)
            self.expect(digests)
        return act

    def text(self) -> str:
        locals_ = ["integer :: key, i1, i2, i3, digests(3)"]
        lines = [f"module {self.name}_module", "use observing", "implicit none", "private", f"public {self.name}",
                 *self.parts.in_module, "contains", f"subroutine {self.name}()", *self.parts.local]
        if self.is_in_callee:
            lines += [*self.parts.set_up, f"call callee({', '.join(self.actuals)})", "end subroutine",
                      f"subroutine callee({', '.join(view.name for view in self.views)})",
                      *(f"{view.type}, target :: {view.name}({view.colons})" for view in self.views), *locals_]
        else:
            lines += [*locals_, *self.parts.set_up]
        return "\n".join([*lines, *self.statements, "end subroutine", "end module", ""])


def loops_over(view: View, part: Sequence[range], number: int, is_unset: bool) -> list[str]:
    """They stir the low byte of each element. The bounds of a whole array come from its descriptor on the device."""
    dimensions = range(1, len(part) + 1)
    element = f"{view.name}({', '.join(f'i{dimension}' for dimension in dimensions)})"
    loops = [f"do i{dimension} = " + (f"lbound({view.name}, {dimension}), ubound({view.name}, {dimension})" if part is view.bounds
                                      else triplet(part[dimension - 1]).replace(":", ", ")) for dimension in reversed(dimensions)]
    key = f"int(key, {view.element_size})"
    return [*loops, *[f"{element} = {key}"] * is_unset,
            f"digests({number}) = mod(digests({number}) * 31 + int(iand(int({element}, 8), 255_8)), 251)",
            f"{element} = ieor({element}, {key})", *["end do"] * len(loops)]


def fortran_case(name: str, seed: int) -> FortranCase:
    case = FortranCase(name, seed)
    case.declare()
    for _ in range(6):
        steps = [case.region, *[case.enter_data] * bool(case.enterable()), *[case.exit_data] * bool(case.entered),
                 *[case.update, case.update, case.device_address] * bool(case.present())]
        step = case.random.choice(steps)
        case.repeat(step, 2 if step in (case.region, case.update, case.device_address) else 1)
    while case.entered:
        case.repeat(case.exit_data)
    return case


def fortran_program(seed: int, count: int = 12) -> tuple[str, list[FortranCase]]:
    cases = [fortran_case(f"arrays{number}", seed) for number in range(count)]
    uses = "\n".join(f"  use {case.name}_module" for case in cases)
    calls = "\n".join(f"  if (chosen == '{case.name}') call {case.name}()" for case in cases)
    return "\n".join([PRELUDE, *(case.text() for case in cases), MAIN % (uses, calls)]), cases
