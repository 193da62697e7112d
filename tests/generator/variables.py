"""The variables of a C++ case about mapping, and the ways for a directive to name each."""
from abc import ABC, abstractmethod
from dataclasses import dataclass, field

from .c_program import CCase
from .case import pattern
from .model import Byte, Item, Storage

PRELUDE = """\
struct Row { long tag; int *values; };
#pragma omp declare mapper(Row row) map(row, row.values[0 : 3])
#pragma omp declare mapper(input : Row row) map(row.tag) map(to : row.values[0 : 3])
// Its members bring their own mapper.
struct Pair { Row first, second; };
#pragma omp declare mapper(Pair pair) map(pair.first, pair.second)
struct Holder { long tag; int *values; };

template <typename T> static void link(T *rows, int count, int *values)
{
    for (int i = 0; i < count; i++)
        rows[i].values = values + 4 * i;
}

template <typename T> static void requireLinked(T *rows, int count, int *values)
{
    for (int i = 0; i < count; i++)
        require(rows[i].values == values + 4 * i, "the host's pointers stay");
}
"""
ROW_SIZE, TAG_SIZE, VALUES_SIZE, VALUES_STRIDE = 16, 8, 12, 16
ELEMENT_SIZES = {"char": 1, "short": 2, "int": 4, "double": 8}


@dataclass(frozen=True)
class Bytes:
    """Bytes that a region can reach, at the C++ expression `address`."""
    address: str
    storage: Storage
    offsets: range


@dataclass
class Use:
    """A variable's part in one directive."""
    list_items: list[str]
    items: list[Item]
    reaches: list[Bytes]
    mapper: str = ""
    captures: list[str] = field(default_factory=list)  # how a lambda can reach the same bytes, if it can


class Variable(ABC):
    storages: list[Storage]

    @abstractmethod
    def listed(self, case: CCase, map_type: str, always: bool) -> Use:
        """Some or all of it in a clause. The caller checks that none of that is partly present."""

    def updated(self, case: CCase, direction: str) -> Use:
        return self.listed(case, direction, False)

    def unlisted(self, case: CCase) -> Use | None:
        """How a region can use it with no clause."""
        return None

    def fill_statements(self) -> list[str]:
        return [f"fill({storage.name}, {len(storage.host)}, salt);" for storage in self.storages]

    def fill_model(self, salt: int) -> None:
        for storage in self.storages:
            storage.host[:] = pattern(len(storage.host), salt)

    def check_statements(self) -> list[str]:
        return []


def random_part(case: CCase, length: int) -> range:
    first = case.random.randrange(length)
    return range(length) if case.chance(0.6) else range(first, case.random.randint(first + 1, length))


class Array(Variable):
    """An array, or an allocation with two pointers to it."""

    def __init__(self, case: CCase, name: str, is_allocated: bool) -> None:
        element = case.random.choice(list(ELEMENT_SIZES))
        self.name, self.is_allocated, self.is_static = name, is_allocated, not is_allocated and case.chance(0.2)
        self.element_size, self.length = ELEMENT_SIZES[element], case.random.randint(1, 6)
        self.storage = Storage(name, [None] * (self.length * self.element_size))
        self.storages = [self.storage]
        case.add(f"{element} *{name} = new {element}[{self.length}], *{name}Again = {name};" if is_allocated else
                 f"{'static ' * self.is_static}{element} {name}[{self.length}];")

    def part(self, name: str, part: range, map_type: str, always: bool) -> Use:
        offsets = range(part.start * self.element_size, part.stop * self.element_size)
        is_bare = len(part) == self.length and not self.is_allocated
        use = Use([name if is_bare else f"{name}[{part.start} : {len(part)}]"],
                  [Item(self.storage, offsets.start, offsets.stop, map_type, always)],
                  [Bytes(f"{name} + {part.start}", self.storage, offsets)])
        if is_bare and not self.is_static or self.is_allocated and part.start == 0:
            use.captures = [name if self.is_allocated else f"&{name}"]
        return use

    def listed(self, case: CCase, map_type: str, always: bool) -> Use:
        part = random_part(case, self.length)
        use = self.part(self.name, part, map_type, always)
        # The specification leaves open whether `delete` comes before another item's copy.
        if self.is_allocated and map_type != "delete" and case.chance(0.3):
            other = random_part(case, self.length)
            if set(other) <= set(part) or not set(other) & set(part):
                again = self.part(f"{self.name}Again", other, map_type, always)
                return Use(use.list_items + again.list_items, use.items + again.items, use.reaches + again.reaches)
        return use

    def unlisted(self, case: CCase) -> Use | None:
        entry = case.model.find(self.storage, 0, 1)
        if self.is_allocated and not entry:
            return None
        length = len(entry.device) // self.element_size if self.is_allocated and entry else self.length
        use = self.part(self.name, range(length), "tofrom", False)
        # A pointer is only translated, and a lambda finds what it captures only if that is present.
        return Use([], [] if self.is_allocated else use.items, use.reaches, captures=use.captures if entry else [])


class Scalar(Variable):
    def __init__(self, case: CCase, name: str) -> None:
        self.name = name
        self.storages = [Storage(f"&{name}", [None] * 8)]
        case.add(f"long {name};")

    def listed(self, case: CCase, map_type: str, always: bool) -> Use:
        [storage] = self.storages
        return Use([self.name], [Item(storage, 0, 8, map_type, always)], [Bytes(storage.name, storage, range(8))],
                   captures=[storage.name])


class Structs(Variable):
    """Structs of a tag and a pointer. All their pointers lead into one array, with gaps between."""

    def __init__(self, case: CCase, name: str, declaration: str, first: str, count: int) -> None:
        self.name, self.count = name, count
        self.rows = Storage(first, [None] * (count * ROW_SIZE))
        self.values = Storage(f"{name}Values", [None] * (count * VALUES_STRIDE))
        self.storages = [self.rows, self.values]
        case.add(declaration, f"int {name}Values[{4 * count}];")

    def use(self, list_items: list[str], rows: dict[int, str], map_type: str, values_type: str, always: bool) -> Use:
        use = Use(list_items, [Item(self.rows, min(rows) * ROW_SIZE, (max(rows) + 1) * ROW_SIZE, map_type, always)], [])
        for index, row in rows.items():
            values = range(index * VALUES_STRIDE, index * VALUES_STRIDE + VALUES_SIZE)
            use.items.append(Item(self.values, values.start, values.stop, values_type, always))
            if index in (min(rows), max(rows), len(rows) // 2):
                use.reaches += [Bytes(f"&{row}.tag", self.rows, range(index * ROW_SIZE, index * ROW_SIZE + TAG_SIZE)),
                                Bytes(f"{row}.values", self.values, values)]
        return use

    def fill_statements(self) -> list[str]:
        return [*super().fill_statements(), f"link({self.rows.name}, {self.count}, {self.values.name});"]

    def fill_model(self, salt: int) -> None:
        super().fill_model(salt)
        tags: list[Byte] = [value if at % ROW_SIZE < TAG_SIZE else None for at, value in enumerate(self.rows.host)]
        self.rows.host[:] = tags

    def check_statements(self) -> list[str]:
        return [f"requireLinked({self.rows.name}, {self.count}, {self.values.name});"]


class Holder(Structs):
    """A struct with no mapper, whose clause names what it points to."""

    def __init__(self, case: CCase, name: str) -> None:
        super().__init__(case, name, f"Holder {name};", f"&{name}", 1)

    def listed(self, case: CCase, map_type: str, always: bool) -> Use:
        return self.use([self.name, f"{self.name}.values[0 : 3]"], {0: self.name}, map_type, map_type, always)

    def updated(self, case: CCase, direction: str) -> Use:
        """clang lets an update name a variable only once."""
        both, which = self.listed(case, direction, False), case.random.randrange(2)
        return Use([both.list_items[which]], [both.items[which]], [])


class Pair(Structs):
    def __init__(self, case: CCase, name: str) -> None:
        super().__init__(case, name, f"Pair {name};", f"&{name}.first", 2)

    def listed(self, case: CCase, map_type: str, always: bool) -> Use:
        return self.use([self.name], {0: f"{self.name}.first", 1: f"{self.name}.second"}, map_type, map_type, always)


class Rows(Structs):
    def __init__(self, case: CCase, name: str, count: int) -> None:
        super().__init__(case, name, f"Row *{name} = new Row[{count}];", name, count)

    def listed(self, case: CCase, map_type: str, always: bool) -> Use:
        part, mapper = random_part(case, self.count), "input" if case.chance(0.3) else ""
        # The specification's table of map-type decay, for a mapper that says `to`.
        values_type = {"from": "alloc", "tofrom": "to"}.get(map_type, map_type) if mapper else map_type
        use = self.use([f"{self.name}[{part.start} : {len(part)}]"], {index: f"{self.name}[{index}]" for index in part},
                       map_type, values_type, always)
        use.mapper = mapper
        return use
