"""A case is one function of a generated program. Each statement that is added to it also acts on its model."""
import random
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from .model import Byte, Model, Storage

# What is predicted for a byte that has no copy on the device, and for one that may have any value.
ABSENT, UNSPECIFIED = "--", "??"
# What the model does in one round of a repeated directive. Each round has its own key, which regions work into their data.
Action = Callable[[int], None]


def do_nothing(_key: int) -> None:
    pass


@dataclass(frozen=True)
class Compiler:
    version: int
    has_names: bool = True  # -g passes the text of each list item
    is_cpp: bool = False


def in_hex(values: Iterable[Byte]) -> str:
    return "".join(UNSPECIFIED if value is None else f"{value:02x}" for value in values)


class Case:
    def __init__(self, name: str, seed: object) -> None:
        self.name = name
        self.random = random.Random(f"{name} {seed}")
        self.model = Model()
        self.declarations: list[str] = []
        self.statements: list[str] = []
        # The lines that observe() in observe.c prints: a name, the host's bytes and the device's.
        self.expected: list[tuple[str, str, str]] = []
        # The variables of list items that the compiler describes too poorly, so that the program may stop at them.
        self.may_refuse: set[str] = set()
        self._salt = 0

    def add(self, *statements: str) -> None:
        self.statements += statements

    def chance(self, probability: float) -> bool:
        return self.random.random() < probability

    def new_salt(self) -> int:
        """Fills with different salts differ in every byte."""
        self._salt = self._salt % 250 + 1
        return self._salt

    def stir(self, storage: Storage, offsets: Sequence[int], key: int) -> Byte:
        """What regions do to their data: they flip the bits of `key`, and give a digest of what they found."""
        found = self.model.read(storage, offsets)
        self.model.write(storage, offsets, [None if value is None else value ^ key for value in found])
        return digest_of(found)

    def expect(self, storage: Storage) -> None:
        device = [ABSENT] * len(storage.host)
        for entry in self.model.table.get(storage, []):
            device[entry.begin:entry.begin + len(entry.device)] = [in_hex([value]) for value in entry.device]
        self.expected.append((storage.name, in_hex(storage.host), "".join(device)))

    def first_difference(self, output: str, is_complete: bool) -> str | None:
        lines = output.splitlines()
        for number, (line, (name, *sides)) in enumerate(zip(lines, self.expected), 1):
            printed_name, *printed_sides = line.split(" ")
            if printed_name != name or [len(side) for side in printed_sides] != [len(side) for side in sides]:
                return f"line {number} should show {name}, but is {line}"
            for place, printed, predicted in zip(("host", "device"), printed_sides, sides):
                wrong = wrong_offsets(printed, predicted)
                if wrong:
                    return f"line {number}: {name} is wrong on the {place} at bytes {wrong}\n is  {printed}\n not {predicted}"
        if len(lines) > len(self.expected) or (is_complete and len(lines) < len(self.expected)):
            return f"{len(lines)} lines instead of {len(self.expected)}"
        return None


def wrong_offsets(printed: str, predicted: str) -> list[int]:
    if printed == predicted:
        return []
    pairs = zip(re.findall("..", printed), re.findall("..", predicted))
    return [offset for offset, (byte, wanted) in enumerate(pairs)
            if byte != wanted and (wanted != UNSPECIFIED or byte == ABSENT)]


def digest_of(values: Iterable[Byte]) -> Byte:
    digest = 0
    for value in values:
        if value is None:
            return None
        digest = (digest * 31 + value) % 251
    return digest


def pattern(size: int, salt: int) -> list[Byte]:
    """What fill() in observe.c writes."""
    return [(offset * 37 + offset // 256 + salt) % 256 for offset in range(size)]
