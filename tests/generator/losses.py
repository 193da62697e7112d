"""Which array sections clang describes too poorly; see "What the compilers lose" in docs/compatibility.md.

clang passes a section either as one range of bytes, or as records that give each dimension's offset, count and stride.
"""
import itertools
from collections.abc import Sequence
from enum import Enum

from .case import Compiler
from .sections import Known, Number, Section, Subscript


class Loss(Enum):
    NONE = 1  # the right bytes must move
    LEAVES_A_TRACE = 2  # the right bytes move, or the program stops
    LEAVES_NO_TRACE = 3  # no runtime can tell, so it is never generated


def constant(number: Number | None, omitted: int) -> int | None:
    """Its value, if the compiler knows it."""
    return omitted if number is None else None if number.known == Known.VARIABLE else number.value


def is_literal(number: Number | None) -> bool:
    return number is None or number.known == Known.LITERAL


def is_known_partial(subscript: Subscript) -> bool:
    first, length = constant(subscript.first, 0), constant(subscript.length, subscript.extent)
    return subscript.is_index or (first is not None and (first > 0 or length not in (None, subscript.extent)))


def may_have_step(subscript: Subscript) -> bool:
    return subscript.step is not None and not (is_literal(subscript.step) and subscript.step.value == 1)


def is_known_single(subscript: Subscript) -> bool:
    return subscript.is_index or constant(subscript.length, 0) == 1


def is_plainly_single(subscript: Subscript) -> bool:
    """Even from its text."""
    return is_known_single(subscript) and is_literal(subscript.length)


def shows_its_step(subscript: Subscript, compiler: Compiler) -> bool:
    """clang prints [i : : step] as [i::step], which in C++ could be a plain index with a scope."""
    reads_as_index = compiler.is_cpp and not subscript.length and subscript.step and not subscript.step.text[0].isdigit()
    return compiler.has_names and not reads_as_index


def from_first_section(section: Section) -> Sequence[Subscript]:
    """The subscripts after the leading plain indices."""
    return next((section.written[at:] for at, subscript in enumerate(section.written) if not subscript.is_index), ())


def has_records(section: Section, compiler: Compiler) -> bool:
    steps = {constant(subscript.step, 1) for subscript in section.written}
    noticed_steps = steps - {1} if compiler.version >= 23 else steps - {1, None} if compiler.version == 22 else set()
    return bool(noticed_steps) or any(map(is_known_partial, from_first_section(section)[1:]))


def loss_in_range(section: Section, compiler: Compiler) -> Loss:
    """The range begins at the outermost subscript that may have several elements. The item's name ends there too."""
    outermost, *inner = list(itertools.dropwhile(is_known_single, section.written)) or [section.written[-1]]
    if any(len(subscript.indices) < subscript.extent for subscript in inner):
        return Loss.LEAVES_NO_TRACE
    if shows_its_step(outermost, compiler):
        return Loss.LEAVES_A_TRACE if may_have_step(outermost) and not is_plainly_single(outermost) else Loss.NONE
    has_gaps = outermost.indices.step > 1 and (len(outermost.indices) > 1 or outermost.length is None)
    return Loss.LEAVES_NO_TRACE if has_gaps else Loss.LEAVES_A_TRACE if compiler.has_names else Loss.NONE


def loss_in_records(section: Section, compiler: Compiler) -> Loss:
    kept = from_first_section(section)
    dropped = section.written[:len(section.written) - len(kept)]
    open_ended = [subscript for subscript in kept if subscript.length is None and may_have_step(subscript)]
    # Leading plain indices get no record, and a length that is left out is rounded down.
    is_wrong = any(subscript.indices[0] for subscript in dropped) or \
        any((subscript.extent - subscript.indices.start) % subscript.indices.step for subscript in open_ended)
    if not compiler.has_names:
        # Before 23 the item's size may be in bytes, so that not even the number of records is certain.
        return Loss.LEAVES_NO_TRACE if is_wrong else Loss.LEAVES_A_TRACE if compiler.version < 23 else Loss.NONE
    # An outer record with a count of 1 is also what a plain index gets.
    if any(not shows_its_step(subscript, compiler) and (subscript.extent - subscript.indices.start) // subscript.indices.step == 1
           for subscript in kept[:-1]):
        return Loss.LEAVES_NO_TRACE
    # Before 23 an offset is an index and a stride includes the step, so the step has to come from the name.
    lacks_step = compiler.version < 23 and any(subscript.indices.start and not is_literal(subscript.step)
                                               for subscript in kept[:-1])
    lacks_member = compiler.version < 22 and section.is_member
    return Loss.LEAVES_A_TRACE if lacks_step or lacks_member or dropped or open_ended else Loss.NONE


def loss_of(section: Section, compiler: Compiler) -> Loss:
    return (loss_in_records if has_records(section, compiler) else loss_in_range)(section, compiler)


def is_lone_member(section: Section) -> bool:
    """clang passes one element of a member array with no item for its struct. Behind a pointer, it has the same name."""
    return section.is_member and all(map(is_known_single, section.written))


def loses_members(sections: Sequence[Section], compiler: Compiler) -> bool:
    """Beside such a member, clang stores a section's records in another item's place."""
    return any(has_records(section, compiler) for section in sections) and \
        any(section.is_member if compiler.version < 22 else is_lone_member(section) for section in sections)
