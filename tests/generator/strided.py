"""Cases with one `target update` that names several array sections."""
from .c_program import CCase, program_text
from .case import Compiler
from .losses import Loss, is_lone_member, loses_members, loss_of
from .model import Item, Storage
from .sections import PRELUDE, Access, Section, random_section


def declare(case: CCase, section: Section) -> Storage:
    """Declares the section's array, and maps all of it."""
    name, element, size = section.variable, section.element, section.array_size
    first, *others = (f"[{subscript.extent}]" for subscript in section.subscripts)
    inner = "".join(others)
    mapped = section.array
    if section.access == Access.ARRAY:
        case.add(f"{'static ' * case.chance(0.5)}{element} {name}{first}{inner};")
    elif section.access == Access.POINTER:
        case.add(f"{element} (*{name}){inner} = ({element} (*){inner})malloc({size});")
        mapped += f"[0 : {section.subscripts[0].extent}]"
    elif section.access == Access.POINTER_MEMBER:
        case.add(f"struct {{ long before; {element} (*rows){inner}; }} {name} = {{0, ({element} (*){inner})malloc({size})}};")
        mapped = f"{name}, {mapped}[0 : {section.subscripts[0].extent}]"
    else:
        is_direct = section.access == Access.MEMBER
        variables = name if is_direct else f"{name}Target, *{name} = &{name}Target"
        case.add(f"struct {{ long before; {element} cells{first}{inner}; long after; }} {variables};")
        mapped = name if is_direct else f"{name}[0 : 1]"
    storage = case.new_storage(section.array, size)
    case.directive(f"target enter data map(to : {mapped})")
    case.model.enter([Item(storage, 0, size, "to")])
    return storage


def add_update(case: CCase, sections: list[Section]) -> None:
    storages = [declare(case, section) for section in sections]
    directions = sorted((case.random.choice(["to", "from"]) for _ in sections), reverse=True)  # the order that clang passes
    clauses = ""
    for at, (section, direction) in enumerate(zip(sections, directions)):
        shares_clause = at > 0 and direction == directions[at - 1] and case.chance(0.7)
        clauses = f"{clauses[:-1]}, {section})" if shares_clause else f"{clauses} {direction}({section})"
    for _ in range(case.random.choice([1, 2])):
        for storage in storages:
            case.fill(storage)
            case.fill_device_copy(storage)
        case.directive(f"target update{clauses}")
        for section, storage, direction in zip(sections, storages, directions):
            case.model.update(direction, storage, section.offsets())
            case.observe(storage)


def strided_case(name: str, seed: int, compiler: Compiler) -> CCase:
    """Most hold nothing that may be refused, since a refusal hides the directive's other sections."""
    case = CCase(name, seed)
    count, accepts_a_loss = case.random.choice([1, 2, 3, 5]), case.chance(0.5)
    sections: list[Section] = []
    while len(sections) < count:
        section = random_section(case.random, f"array{len(sections)}", compiler.is_cpp)
        loss = loss_of(section, compiler)
        if loss == Loss.LEAVES_A_TRACE and accepts_a_loss and not case.may_refuse:
            case.may_refuse.add(section.variable)
        elif loss != Loss.NONE:
            continue
        sections.append(section)
    if loses_members(sections, compiler) and not accepts_a_loss:
        sections = [section for section in sections if not section.is_member] or sections[:1]
    if loses_members(sections, compiler):
        member = max((section for section in sections if section.is_member), key=is_lone_member)
        others = [section for section in sections if not section.is_member]
        if compiler.version >= 22:
            sections = [member, *others]
        elif compiler.has_names:  # clang crashes on a second member, or on one that comes first
            sections = [*others, member]
        else:  # only its name shows that an item is a member
            sections = others or [member]
        case.may_refuse = {section.variable for section in sections}
    add_update(case, sections)
    return case


def strided_program(seed: int, compiler: Compiler, count: int = 40) -> tuple[str, list[CCase]]:
    cases = [strided_case(f"strided{number}", seed, compiler) for number in range(count)]
    return program_text(PRELUDE, cases), cases
