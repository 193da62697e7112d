"""One device's data environment, as OpenMP 5.2 describes it in "map Clause" and "Data-Motion Clauses".

It is written from the specification, and shares nothing with Ferry. Pointers have no value here: a region writes through
each attached pointer, and would change the host's bytes if it held the host's address.
"""
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

# None is a value that the specification leaves open, or a part of a pointer.
Byte = int | None


@dataclass(eq=False)
class Storage:
    """A variable or an allocation, with the host's bytes."""
    name: str
    host: list[Byte]


@dataclass(eq=False)
class Entry:
    """The corresponding storage of the bytes from `begin`."""
    begin: int
    device: list[Byte]
    count: int = 0

    def holds(self, begin: int, end: int) -> bool:
        return self.begin <= begin and end <= self.begin + len(self.device)


@dataclass(frozen=True)
class Item:
    """A list item of a map clause, after mappers have been applied."""
    storage: Storage
    begin: int
    end: int
    map_type: str = "tofrom"
    always: bool = False


class Model:
    def __init__(self) -> None:
        self.table: dict[Storage, list[Entry]] = {}

    def find(self, storage: Storage, begin: int, end: int) -> Entry | None:
        return next((entry for entry in self.table.get(storage, []) if entry.holds(begin, end)), None)

    def entry_of(self, item: Item) -> Entry | None:
        return self.find(item.storage, item.begin, item.end)

    def is_partly_present(self, item: Item) -> bool:
        """A conforming program does not map such an item."""
        return not self.entry_of(item) and any(entry.begin < item.end and item.begin < entry.begin + len(entry.device)
                                               for entry in self.table.get(item.storage, []))

    def enter(self, items: Sequence[Item]) -> None:
        for item in sorted(items, key=lambda item: item.begin - item.end):  # a whole before its parts
            assert not self.is_partly_present(item)
            if item.end > item.begin and not self.entry_of(item):
                self.table.setdefault(item.storage, []).append(Entry(item.begin, [None] * (item.end - item.begin)))
        present = self._present(items)
        for entry in {entry for _, entry in present}:
            entry.count += 1
        for item, entry in present:
            if item.map_type in ("to", "tofrom") and (entry.count == 1 or item.always):
                self.update("to", item.storage, range(item.begin, item.end))

    def exit(self, items: Sequence[Item]) -> None:
        present = self._present(items)
        storages = {entry: item.storage for item, entry in present}
        for entry in storages:
            entry.count -= 1
        for item, entry in present:
            if item.map_type in ("from", "tofrom") and (entry.count == 0 or item.always):
                self.update("from", item.storage, range(item.begin, item.end))
        for item, entry in present:
            if item.map_type == "delete":
                entry.count = 0
        for entry, storage in storages.items():
            if entry.count == 0:
                self.table[storage].remove(entry)

    def update(self, direction: str, storage: Storage, offsets: Iterable[int]) -> None:
        for offset in offsets:
            entry = self.find(storage, offset, offset + 1)
            if entry and direction == "to":
                entry.device[offset - entry.begin] = storage.host[offset]
            elif entry:
                storage.host[offset] = entry.device[offset - entry.begin]

    def read(self, storage: Storage, offsets: Iterable[int]) -> list[Byte]:
        """What a region sees."""
        return [entry.device[offset - entry.begin] for offset, entry in self._entries_at(storage, offsets)]

    def write(self, storage: Storage, offsets: Iterable[int], values: Iterable[Byte]) -> None:
        """What a region stores."""
        for (offset, entry), value in zip(self._entries_at(storage, offsets), values, strict=True):
            entry.device[offset - entry.begin] = value

    def _present(self, items: Sequence[Item]) -> list[tuple[Item, Entry]]:
        found = [(item, self.entry_of(item)) for item in items if item.end > item.begin]
        return [(item, entry) for item, entry in found if entry]

    def _entries_at(self, storage: Storage, offsets: Iterable[int]) -> Iterable[tuple[int, Entry]]:
        for offset in offsets:
            entry = self.find(storage, offset, offset + 1)
            assert entry, f"a region uses byte {offset} of {storage.name}, which is not mapped"
            yield offset, entry
