"""C++ cases that are random runs of data directives and regions, with long lists, lambdas, mappers and repeats."""
from collections.abc import Callable, Sequence
from functools import partial

from . import variables
from .c_program import CCase, program_text
from .case import Action, digest_of, do_nothing
from .model import Item, Storage
from .variables import Array, Bytes, Holder, Pair, Rows, Scalar, Use, Variable

PRELUDE = variables.PRELUDE + """
#pragma omp declare target
static unsigned char stir(void *storage, int size, int key)
{
    int digest = 0;
    for (unsigned char *byte = (unsigned char *)storage; size--; *byte++ ^= key)
        digest = (digest * 31 + *byte) % 251;
    return digest;
}

// An AMD GPU has no memset under LLVM 19's device runtime.
static void setBytes(void *storage, int size, int key)
{
    for (unsigned char *byte = (unsigned char *)storage; size--;)
        *byte++ = key;
}
#pragma omp end declare target
"""
MAP_TYPES = {
    "region": ("to", "from", "tofrom", "tofrom", "alloc"),
    "data": ("to", "from", "tofrom", "alloc"),
    "enter data": ("to", "to", "alloc"),
    "exit data": ("from", "from", "release", "delete"),
    "update": ("to", "from"),
}


class RegionCase(CCase):
    def declare(self, count: int, row_count: int) -> None:
        kinds: list[Callable[[CCase, str], Variable]] = [
            *[partial(Array, is_allocated=False), partial(Array, is_allocated=True)] * (3 if count < 20 else 20),
            Scalar, Scalar, Holder, Pair, partial(Rows, count=3)]
        self.variables = [self.random.choice(kinds)(self, f"v{number}") for number in range(count)]
        self.variables += [Rows(self, "rows", row_count)] if row_count else []
        self.storages = [storage for variable in self.variables for storage in variable.storages]
        self.add("auto fillAll = [&](int salt) {",
                 *(line for variable in self.variables for line in variable.fill_statements()), "};")
        self.add("auto observeAll = [&] {", *(line for variable in self.variables for line in variable.check_statements()),
                 *(f'observe("{storage.name}", {storage.name}, {len(storage.host)});' for storage in self.storages), "};")

    def repeat(self, add_directive: Callable[[], Action], rounds: int) -> None:
        """The host's bytes are new in each round. A second round finds the same list, and often all of it present."""
        salts = [self.new_salt() for _ in range(rounds)]
        self.add(f"for (int key : {{{', '.join(map(str, salts))}}}) {{", "fillAll(key);")
        action = add_directive()
        self.add("observeAll();", "}")
        for salt in salts:
            for variable in self.variables:
                variable.fill_model(salt)
            action(salt)
            for storage in self.storages:
                self.expect(storage)

    def choose(self, directive: str, share: float) -> tuple[str, list[Use]]:
        """Picks that share of the variables for a directive. Gives its clauses, and each variable's use."""
        is_update, is_region = directive == "update", directive == "region"
        clauses: dict[tuple[str, bool], list[str]] = {}
        uses: list[Use] = []
        for variable in self.random.sample(self.variables, max(1, round(share * len(self.variables)))):
            map_type, always = self.random.choice(MAP_TYPES[directive]), not is_update and self.chance(0.15)
            use = variable.unlisted(self) if is_region and self.chance(0.25) else None
            use = use or (variable.updated(self, map_type) if is_update else variable.listed(self, map_type, always))
            if any(map(self.model.is_partly_present, use.items)):
                continue
            modifiers = ["always"] * always + ["close"] * (not is_update and self.chance(0.1))
            modifiers += ["present"] * (is_region and all(map(self.model.entry_of, use.items)) and self.chance(0.2))
            modifiers += [f"mapper({use.mapper})"] * bool(use.mapper)
            opening = f"{map_type}({''.join(f'{word} : ' for word in modifiers)}" if is_update else \
                f"map({', '.join([*modifiers, map_type])} : "
            if use.list_items:
                # After a clause has named a variable twice, clang gives its items each other's mappers, and leaves no trace.
                clauses.setdefault((opening, isinstance(variable, Holder)), []).extend(use.list_items)
            uses.append(use)
        return " ".join(f"{opening}{', '.join(names)})" for (opening, _), names in clauses.items()), uses

    def data_directive(self, directive: str, share: float) -> Action:
        clauses, uses = self.choose(directive, share)
        items = items_of(uses)
        if clauses:
            self.directive(f"target {directive} {clauses}")

        def act(_key: int) -> None:
            if directive == "update":
                for item in items:
                    if item.map_type != "alloc":
                        self.model.update(item.map_type, item.storage, range(item.begin, item.end))
            else:
                (self.model.enter if directive == "enter data" else self.model.exit)(items)
        return act

    def region(self, share: float) -> Action:
        clauses, uses = self.choose("region", share)
        in_lambda = [use for use in uses if use.captures and self.chance(0.5)][:40] if self.chance(0.6) else []
        direct = [use for use in uses if not any(use is other for other in in_lambda)]
        reaches = [reach for use in in_lambda + direct for reach in use.reaches]
        digests = Storage("digests", [None] * (len(reaches) + 1))
        # What has not been copied in is written before it is read.
        is_unset = {reach: self.is_unset(reach, use) for use in uses for reach in use.reaches}
        statements = [f"setBytes({reach.address}, {len(reach.offsets)}, key), " * is_unset[reach] +
                      f"digests[{at}] = stir({reach.address}, {len(reach.offsets)}, key);" for at, reach in enumerate(reaches)]
        lambda_size = sum(len(use.reaches) for use in in_lambda)
        captures = ", ".join(["copied", *(capture for use in in_lambda for capture in use.captures)])
        self.add(f"unsigned char digests[{len(digests.host)}], copied[] = {{1, (unsigned char)key, 3}};")
        last = f"digests[{len(reaches)}] = stir(copied, 3, 0);"
        if in_lambda:  # it has its own copy of `copied`, which the host then changes
            self.add(f"auto body = [{captures}](unsigned char *digests, int key) mutable {{",
                     *statements[:lambda_size], last, "};", "copied[0] = 0;")
        self.directive(f"target {clauses} map(from : digests)")
        self.add("{", "body(digests, key);" if in_lambda else last, *statements[lambda_size:], "}",
                 f'observe("digests", digests, {len(digests.host)});')

        def act(key: int) -> None:
            self.model.enter(items_of(uses))
            for at, reach in enumerate(reaches):
                if is_unset[reach]:
                    self.model.write(reach.storage, reach.offsets, [key] * len(reach.offsets))
                digests.host[at] = self.stir(reach.storage, reach.offsets, key)
            digests.host[-1] = digest_of([1, key, 3])
            self.model.exit(items_of(uses))
            self.expect(digests)
        return act

    def is_unset(self, reach: Bytes, use: Use) -> bool:
        if self.model.find(reach.storage, reach.offsets.start, reach.offsets.stop):
            return None in self.model.read(reach.storage, reach.offsets)
        return any(item.storage is reach.storage and item.map_type in ("from", "alloc") for item in use.items)

    def data_region(self, share: float) -> None:
        clauses, uses = self.choose("data", share)
        if clauses:
            self.repeat(lambda: do_nothing, 1)  # for new bytes on the host
            self.directive(f"target data {clauses}")
            self.add("{")
            self.model.enter(items_of(uses))
            self.repeat(partial(self.region, share), 2)
            self.add("}", "observeAll();")
            self.model.exit(items_of(uses))
            for storage in self.storages:
                self.expect(storage)

    def add_step(self, kind: str, share: float) -> None:
        if kind == "data":
            return self.data_region(share)
        if kind == "region":
            return self.repeat(partial(self.region, share), self.random.choice([2, 3]))
        self.repeat(partial(self.data_directive, kind, share), self.random.choice([1, 1, 2]))


def items_of(uses: Sequence[Use]) -> list[Item]:
    return [item for use in uses for item in use.items]


def short_case(name: str, seed: int) -> RegionCase:
    case = RegionCase(name, seed)
    # The items that a mapper brings make a list long too.
    case.declare(case.random.randint(1, 6), case.random.choice([0, 0, 1, 4, 16, 33, 100]))
    for kind in case.random.choices([*MAP_TYPES, "enter data", "region"], k=8):
        case.add_step(kind, case.random.choice([0.5, 1]))
    return case


def long_case(name: str, seed: int, about: int) -> RegionCase:
    case = RegionCase(name, seed)
    case.declare(about + case.random.randint(-6, 2), 0)
    for kind in ["region", "enter data", "region", "update", "exit data"]:
        case.add_step(kind, 1)
    return case


def regions_program(seed: int, lengths: Sequence[int] = (32, 64), count: int = 6) -> tuple[str, list[RegionCase]]:
    cases = [*(short_case(f"regions{number}", seed) for number in range(count)),
             *(long_case(f"list{about}", seed, about) for about in lengths)]
    return program_text("#include <initializer_list>\n" + PRELUDE, cases), cases
