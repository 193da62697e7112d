"""The arrays of a Fortran case: how each is declared, and where its elements lie."""
import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass, field

from .case import Case
from .model import Item, Storage

KINDS = ("allocatable", "pointer", "fixed", "module allocatable", "module pointer", "module fixed",
         "allocatable component", "pointer component")


@dataclass(eq=False)
class View:
    """An array as a directive sees it, which may be a part of another."""
    name: str
    storage: Storage
    element_size: int
    bounds: list[range]
    start: int  # the offset of its first element
    strides: list[int]  # in bytes

    def elements(self, part: Sequence[range]) -> list[int]:
        """Their offsets, in array element order."""
        return [self.start + sum((index - bounds.start) * stride
                                 for index, bounds, stride in zip(reversed(indices), self.bounds, self.strides))
                for indices in itertools.product(*reversed(part))]

    def is_contiguous(self, part: Sequence[range]) -> bool:
        return all(after - before == self.element_size for before, after in itertools.pairwise(self.elements(part)))

    def items(self, part: Sequence[range], map_type: str, always: bool = False) -> list[Item]:
        elements, size = self.elements(part), self.element_size
        if elements and self.is_contiguous(part):
            return [Item(self.storage, elements[0], elements[-1] + size, map_type, always)]
        return [Item(self.storage, element, element + size, map_type, always) for element in elements]

    def text(self, part: Sequence[range]) -> str:
        triplets = [":" if indices == bounds and indices.step == 1 else triplet(indices)
                    for indices, bounds in zip(part, self.bounds)]
        return f"{self.name}({', '.join(triplets)})"

    def part_named(self, name: str, part: Sequence[range]) -> "View":
        """What a pointer or an assumed-shape dummy argument makes of the part."""
        return View(name, self.storage, self.element_size, [range(1, len(indices) + 1) for indices in part],
                    start=next(iter(self.elements(part)), 0),
                    strides=[stride * indices.step for stride, indices in zip(self.strides, part)])

    @property
    def variable(self) -> str:
        return self.name.partition("%")[0]

    @property
    def type(self) -> str:
        return f"integer({self.element_size})"

    @property
    def colons(self) -> str:
        return ", ".join(":" * len(self.bounds))


def triplet(indices: range) -> str:
    last = indices[-1] if indices else indices.start - 1
    return f"{indices.start}:{last}" + f":{indices.step}" * (indices.step != 1)


def contiguous_part(case: Case, view: View) -> list[range]:
    *others, last = view.bounds
    first = case.random.randrange(len(last)) if last else 0
    return [*others, last[first:case.random.randint(first + 1, max(1, len(last)))]]


def any_part(case: Case, view: View, strides: Sequence[int]) -> list[range]:
    return [bounds[case.random.randrange(min(2, len(bounds) or 1))::case.random.choice(strides)] for bounds in view.bounds]


@dataclass
class Declarations:
    in_module: list[str] = field(default_factory=list)
    local: list[str] = field(default_factory=list)
    set_up: list[str] = field(default_factory=list)


def declare_array(case: Case, name: str, declarations: Declarations) -> View:
    kind, element_size = case.random.choice(KINDS), case.random.choice([1, 4, 4, 8])
    firsts = [case.random.choice([1, 1, 0, -2, 3]) for _ in range(case.random.choice([1, 1, 2, 2, 3]))]
    bounds = [range(first, first + case.random.randint(2, 4)) for first in firsts]
    if "fixed" not in kind and case.chance(0.12):
        bounds[case.random.randrange(len(bounds))] = range(1, 1)
    strides = [element_size * math.prod(map(len, bounds[:dimension])) for dimension in range(len(bounds))]
    storage = Storage(name, [None] * (element_size * math.prod(map(len, bounds))))
    view = View(name, storage, element_size, bounds, 0, strides)
    shape = ", ".join(map(triplet, bounds))
    scope = declarations.in_module if "module" in kind else declarations.local
    attribute = "pointer" if "pointer" in kind else "allocatable"
    if "fixed" in kind:
        scope.append(f"{view.type}, target :: {name}({shape})")
    elif "component" in kind:
        declarations.in_module += [f"type {name}_type", "integer :: before",
                                   f"{view.type}, {attribute} :: cells({view.colons})", "end type"]
        scope.append(f"type({name}_type), target :: {name}")
        view.name += "%cells"
    else:
        scope.append(f"{view.type}, {attribute}{', target' * (attribute != 'pointer')} :: {name}({view.colons})")
    if "fixed" not in kind:
        declarations.set_up.append(f"allocate({view.name}({shape}))")
    return view
