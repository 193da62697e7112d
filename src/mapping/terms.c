#include "mapping/terms.h"

#include <string.h>

const Terms *termsOf(bool isOpenAcc)
{
    static const Terms terms[] = {
        {"OpenMP", "target", "target data", "target enter data", "target exit data", "target update",
         "target update to", "target update from", "has the present modifier"},
        {"OpenACC", "acc compute region", "acc data", "acc enter data", "acc exit data", "acc update",
         "acc update device", "acc update self", "must be present"},
    };
    return &terms[isOpenAcc];
}

static const char *termOfKind(ConstructKind kind, const GccTraits *traits)
{
    const Terms *terms = termsOf(traits->convention == FERRY_CALL_GCC_OPENACC);
    if (kind == CONSTRUCT_TARGET || kind == CONSTRUCT_UPDATE)
        return kind == CONSTRUCT_TARGET ? terms->region : terms->update;
    if (!traits->convention) /* clang and flang make the same calls for both */
        return kind == CONSTRUCT_ENTER_DATA ? "target data or enter data" : "target data or exit data";
    if (traits->isStructured)
        return terms->dataRegion;
    return kind == CONSTRUCT_ENTER_DATA ? terms->enterData : terms->exitData;
}

Span wordDirective(ConstructKind kind, const GccTraits *traits, SourcePlace place)
{
    if (place.note.length)
        return place.note;
    const char *term = traits->routine ? traits->routine : termOfKind(kind, traits);
    return (Span){term, (int)strlen(term)};
}

const char *wordClause(uint32_t flags, ConstructKind kind, bool isOpenAcc)
{
    static const char *const byDirection[][4] = {{"alloc", "to", "from", "tofrom"},
                                                 {"create", "copyin", "copyout", "copy"}};
    uint32_t direction = flags & (MAP_TO | MAP_FROM);
    if (flags & MAP_FIRSTPRIVATE)
        return flags & MAP_TO ? "firstprivate" : "private";
    if (flags & MAP_LOOKUP)
        return isOpenAcc && kind != CONSTRUCT_TARGET ? "use_device" : "use_address";
    if (!direction && kind == CONSTRUCT_EXIT_DATA)
        return (flags & MAP_DELETE) || isOpenAcc ? "delete" : "release";
    if (isOpenAcc && kind == CONSTRUCT_UPDATE)
        return direction == MAP_TO ? "device" : "self";
    return isOpenAcc && !direction && (flags & MAP_PRESENT) ? "present" : byDirection[isOpenAcc][direction];
}
