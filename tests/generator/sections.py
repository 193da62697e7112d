"""Array sections in C and C++: random ones, the ways to spell their numbers, and the elements that they name."""
import itertools
import math
from dataclasses import dataclass
from enum import Enum
from random import Random

LARGEST_EXTENT = 9
NUMBERS = range(LARGEST_EXTENT + 1)


class Known(Enum):
    LITERAL = 1  # the item's name shows the number itself
    CONSTANT = 2  # the compiler can evaluate it
    VARIABLE = 3


SPELLINGS = {
    Known.LITERAL: ["{0}", "{0}", "{0}", "{0}", "{0}u", "0x{0}L", "MACRO{0}"],
    Known.CONSTANT: ["K{0}", "({0})", "{0} + 0", "1 ? {0} : 0", "sizeof(char[{0} + 1]) - 1", "Sizes::k{0}", "::Sizes::k{0}"],
    Known.VARIABLE: ["n{0}", "n{0}", "(n{0})", "n1 * {0}", "n1 ? n{0} : 0", "(n0 ? 0 : {0})", "numbers[{0}]", "second(0, {0})",
                     "Sizes::n{0}", "::n{0}"],
}
PRELUDE = "\n".join([
    *(f"#define MACRO{n} {n}\nenum {{ K{n} = {n} }};\nint n{n} = {n};" for n in NUMBERS),
    f"int numbers[] = {{{', '.join(map(str, NUMBERS))}}};",
    "static int second(int first, int value) { return first + value; }",
    "#ifdef __cplusplus\nnamespace Sizes {",
    *(f"constexpr int k{n} = {n};\nint n{n} = {n};" for n in NUMBERS),
    "}\n#endif",
    "typedef struct { char red, green, blue; } Pixel;",
    "typedef struct { double mass, energy; int tags[2]; } Cell;\n",
])
ELEMENT_SIZES = {"char": 1, "short": 2, "Pixel": 3, "int": 4, "double": 8, "Cell": 24}


@dataclass(frozen=True)
class Number:
    value: int
    known: Known
    text: str


@dataclass(frozen=True)
class Subscript:
    """[first : length : step], where each may be left out, or else the plain index [first]."""
    extent: int
    first: Number | None
    length: Number | None
    step: Number | None
    is_index: bool = False

    @property
    def indices(self) -> range:
        first, step = self.first.value if self.first else 0, self.step.value if self.step else 1
        if self.is_index:
            return range(first, first + 1)
        return range(first, first + self.length.value * step if self.length else self.extent, step)

    def __str__(self) -> str:
        numbers = [self.first] if self.is_index else [self.first, self.length, *([self.step] if self.step else [])]
        return "[" + " : ".join(number.text if number else "" for number in numbers) + "]"


class Access(Enum):
    """How a section reaches its array."""
    ARRAY = 1
    POINTER = 2
    MEMBER = 3
    MEMBER_BY_POINTER = 4
    POINTER_MEMBER = 5


MEMBERS = {Access.MEMBER: ".cells", Access.MEMBER_BY_POINTER: "->cells", Access.POINTER_MEMBER: ".rows"}


@dataclass(frozen=True)
class Section:
    variable: str
    access: Access
    element: str
    subscripts: tuple[Subscript, ...]
    is_of_rows: bool = False  # the last subscript is whole, and is not written

    @property
    def array(self) -> str:
        return self.variable + MEMBERS.get(self.access, "")

    @property
    def is_member(self) -> bool:
        return self.access in MEMBERS

    @property
    def written(self) -> tuple[Subscript, ...]:
        return self.subscripts[:-1] if self.is_of_rows else self.subscripts

    @property
    def array_size(self) -> int:
        return math.prod(subscript.extent for subscript in self.subscripts) * ELEMENT_SIZES[self.element]

    def offsets(self) -> list[int]:
        """Of each byte that it names."""
        size, offsets = ELEMENT_SIZES[self.element], list[int]()
        for indices in itertools.product(*(subscript.indices for subscript in self.subscripts)):
            element = 0
            for subscript, index in zip(self.subscripts, indices):
                element = element * subscript.extent + index
            offsets += range(element * size, (element + 1) * size)
        return offsets

    def __str__(self) -> str:
        return self.array + "".join(map(str, self.written))


def random_subscript(random: Random, extent: int, needs_length: bool, is_cpp: bool, variable_share: float) -> Subscript:
    def number(value: int) -> Number:
        known = Known.VARIABLE if random.random() < variable_share else random.choice([Known.LITERAL] * 3 + [Known.CONSTANT])
        spellings = [spelling for spelling in SPELLINGS[known] if is_cpp or "::" not in spelling]
        return Number(value, known, random.choice(spellings).format(value))

    first = random.choice([0, random.randrange(extent), random.randrange(extent)])
    if random.random() < 0.1:
        return Subscript(extent, number(first), None, None, is_index=True)
    step = random.choice([1, 1, 2, 2, 3])
    most = len(range(first, extent, step))
    length = 0 if random.random() < 0.02 else random.choice([most, random.randint(1, most)])
    omits_length = length == most and not needs_length and random.random() < 0.2
    return Subscript(extent, number(first) if first or random.random() < 0.8 else None, None if omits_length else number(length),
                     number(step) if step > 1 or random.random() < 0.15 else None)


def random_section(random: Random, variable: str, is_cpp: bool) -> Section:
    access = random.choice([Access.ARRAY, Access.ARRAY, Access.POINTER, *Access])
    rank = random.choice([1, 2, 2, 2, 3, 3, 4])
    variable_share = random.choice([0, 0.3, 0.8])
    subscripts: list[Subscript] = []
    for _ in range(rank):
        # clang wants a length in the outermost section.
        needs_length = all(subscript.is_index for subscript in subscripts)
        extent = random.randint(2, LARGEST_EXTENT - rank)
        subscripts.append(random_subscript(random, extent, needs_length, is_cpp, variable_share))
    is_of_rows = rank > 1 and random.random() < 0.1
    if is_of_rows:
        subscripts[-1] = Subscript(subscripts[-1].extent, None, None, None)
    return Section(variable, access, random.choice(list(ELEMENT_SIZES)), tuple(subscripts), is_of_rows)
