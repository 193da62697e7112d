#include "dialect/maplist.h"

#include "dialect/csections.h"
#include "dialect/fortran.h"
#include "dialect/names.h"

ListDialect readListDialect(const MapList *list, Dialect library)
{
    ListDialect dialect = {.releases = library.releases};
    /* One program may hold both languages. flang names its items even without -g. */
    for (int32_t at = 0; library.mayBeFlang && at < list->count; at++)
        dialect.isFortran |= isFlangName(nameAt(list, at));
    for (int32_t at = 0; list->names && at < list->count; at++)
        dialect.hasTellingNames |= dialect.isFortran ? mayBeFortranSection(list, at) || isFirstprivateVariable(list, at)
                                                     : namesAStep(list->names[at]);
    dialect.simpleRank = dialect.isFortran ? 0 : findSimpleRank(list);
    return dialect;
}
