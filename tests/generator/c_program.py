"""What the cases in C and C++ share, and the program around them."""
from collections.abc import Sequence

from .case import Case, pattern
from .model import Storage

HEADER = """\
#include "observe.h"
#include <omp.h>
#include <stdlib.h>
#include <string.h>
"""
MAIN = """\
int main(int argc, char **argv)
{
    bool onDevice = false;
#pragma omp target map(tofrom : onDevice)
    onDevice = !omp_is_initial_device();
    beginCase(onDevice);
    require(argc == 2, "the argument names a case");
%s
    return 0;
}
"""


class CCase(Case):
    """The name of each Storage is an expression for its address."""

    def directive(self, text: str) -> None:
        self.add(f"#pragma omp {text}")

    def new_storage(self, address: str, size: int) -> Storage:
        storage = Storage(address, [None] * size)
        self.fill(storage)
        return storage

    def fill(self, storage: Storage) -> None:
        salt = self.new_salt()
        self.add(f"fill({storage.name}, {len(storage.host)}, {salt});")
        storage.host[:] = pattern(len(storage.host), salt)

    def fill_device_copy(self, storage: Storage) -> None:
        salt, size = self.new_salt(), len(storage.host)
        self.add(f"fillDeviceCopy({storage.name}, {size}, {salt});")
        self.model.write(storage, range(size), pattern(size, salt))

    def observe(self, storage: Storage) -> None:
        self.add(f'observe("{storage.name}", {storage.name}, {len(storage.host)});')
        self.expect(storage)

    def text(self) -> str:
        body = [statement if statement.startswith("#") else f"    {statement}" for statement in self.statements]
        return "\n".join([*self.declarations, f"static void {self.name}(void)", "{", *body, "}", ""])


def program_text(prelude: str, cases: Sequence[CCase]) -> str:
    calls = "\n".join(f'    if (strcmp(argv[1], "{case.name}") == 0) {case.name}();' for case in cases)
    return "\n".join([HEADER, prelude, *(case.text() for case in cases), MAIN % calls])
