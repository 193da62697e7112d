#include "dialect/csections.h"

#include "dialect/subscripts.h"
#include "support/loaded.h"

/* A non-contiguous item's `begin` points at one record for each dimension, outermost first, and then at one that
 * describes an element. */
typedef struct {
    uint64_t offset; /* an index, or bytes in releases that GIVES_OFFSETS_IN_BYTES */
    uint64_t count;
    uint64_t stride; /* bytes between the section's elements, so it includes the step */
} GivenDimension;

typedef struct {
    const GivenDimension *records;
    size_t rank;
    size_t elementSize;
    bool hasByteOffsets;
    const char *name;
    bool hasNoSteps;
    const Subscript *subscripts; /* one for each dimension; null if there is no name, or no need to read it */
} GivenSection;

#define USE_NAMES "compile with -g, or with the flags from `ferry flags`, which also keep the names"
#define USE_RECTANGLE "copy it with omp_target_memcpy_rect"

static COLD Status refuse(const char *name, const char *reason, const char *advice)
{
    if (isNameless(name))
        fail(FERRY_UNSUPPORTED, "the elements of a non-contiguous section cannot be told: %s", reason);
    else
        fail(FERRY_UNSUPPORTED, "the elements of %.*s cannot be told: %s", SPAN_ARGUMENTS(itemName(name)), reason);
    return addAdvice(FERRY_UNSUPPORTED, "%s", advice);
}

static void readSubscriptsOf(const char *name, Subscripts *subscripts)
{
    SourcePlace place = parseItemPlace(name);
    bool isC = place.file.length > 2 && memcmp(place.file.begin + place.file.length - 2, ".c", 2) == 0;
    readCSubscripts(place.name, !isC, subscripts);
}

/* False if it is not a literal number. */
static bool readStep(const Subscript *subscript, int64_t *step)
{
    *step = 1;
    return !subscript->parts[2].length || readLiteral(subscript->parts[2], step);
}

bool namesAStep(const char *name)
{
    Subscripts subscripts;
    int64_t step;
    readSubscriptsOf(name, &subscripts);
    return subscripts.count && (!readStep(&subscripts.at[subscripts.count - 1], &step) || step != 1);
}

Status readLostStep(const ListItem *item, Section *section)
{
    Subscripts subscripts;
    readSubscriptsOf(item->name, &subscripts);
    const Subscript *last = &subscripts.at[subscripts.count - 1];
    int64_t length, step;
    bool hasLength = readLiteral(last->parts[1], &length) && length > 0 && item->size % (size_t)length == 0;
    section->from = item->begin;
    section->elementSize = item->size;
    section->dimensionCount = 0;
    if (item->size <= 1 || (hasLength && length == 1))
        return FERRY_OK;
    if (!hasLength || !readStep(last, &step) || step <= 0)
        return refuse(item->name, "this clang passes it as neighbouring elements, without the step",
                      "write the length and the step as numbers, build with clang 23, or " USE_RECTANGLE);
    section->elementSize = item->size / (size_t)length;
    section->dimensions[section->dimensionCount++] =
        (Dimension){.count = (size_t)length, .fromPitch = (size_t)step * section->elementSize};
    return FERRY_OK;
}

static bool namesMember(const Subscripts *subscripts)
{
    size_t length = (size_t)subscripts->array.length;
    return memchr(subscripts->array.begin, '.', length) || memmem(subscripts->array.begin, length, "->", 2);
}

/* Before release 22 this is enough to make it a lone member, whatever its length reads like. */
static bool isMemberWithoutParent(const MapList *list, int32_t at)
{
    Subscripts subscripts;
    readSubscriptsOf(nameAt(list, at), &subscripts);
    return parentOf(list->types[at]) < 0 && !spansMembers(list, at) && namesMember(&subscripts);
}

/* A member with no parent item: one that is not a section of several elements. */
static bool isLoneMember(const MapList *list, int32_t at)
{
    Subscripts subscripts;
    int64_t length;
    readSubscriptsOf(nameAt(list, at), &subscripts);
    const Subscript *last = subscripts.count ? &subscripts.at[subscripts.count - 1] : NULL;
    bool hasSeveral = last && last->colons && !(readLiteral(last->parts[1], &length) && length == 1);
    return parentOf(list->types[at]) < 0 && !spansMembers(list, at) && namesMember(&subscripts) && !hasSeveral &&
           !(list->types[at] & TYPE_NON_CONTIGUOUS);
}

/* Clang miscounts the items of a directive that names a struct's member, and then stores a section's records in the
 * place of another item's address. Before release 22 any member does that, and since then a lone one before the
 * section. */
Status checkNonContiguousList(const MapList *list, ListDialect dialect)
{
    bool hasMember = false, hasLoneMember = false, followsLoneMember = false;
    int32_t section = 0;
    for (int32_t at = 0; at < list->count; at++) {
        if (list->types[at] & TYPE_NON_CONTIGUOUS) {
            section = at;
            followsLoneMember = hasLoneMember;
        }
        hasLoneMember |= !dialect.simpleRank && isLoneMember(list, at);
        hasMember |= parentOf(list->types[at]) >= 0 || (!dialect.simpleRank && isMemberWithoutParent(list, at));
    }
    Answer isMisplaced = hasMember ? hasHabit(dialect.releases, MISPLACES_MEMBER_SECTIONS) : ANSWER_NO;
    if (isMisplaced == ANSWER_YES || followsLoneMember)
        return refuse(nameAt(list, section),
                      "this clang passes wrong addresses for a directive that has both a non-contiguous section and a "
                      "struct's member",
                      "update the section in a directive of its own, and through a local pointer if it is a member");
    return isMisplaced == ANSWER_NO
               ? FERRY_OK
               : failForUnknownRelease(dialect.releases, "how they pass a section beside a member");
}

/* Without a name. The item's size is its number of records, but before release 23, if the innermost length is a
 * variable, it is that length in bytes. A record is read only once the one before is known to be a dimension's. */
static Status findRank(const MapList *list, int32_t at, Releases releases, size_t *rank)
{
    const GivenDimension *records = list->begins[at];
    uint64_t size = (uint64_t)list->sizes[at];
    *rank = size - 1;
    if (hasHabit(releases, GIVES_OFFSETS_IN_BYTES) == ANSWER_YES || isConstantData((uintptr_t)list->sizes))
        return FERRY_OK;
    for (*rank = 1; *rank <= MAX_DIMENSIONS; ++*rank) {
        const GivenDimension *record = &records[*rank];
        bool isRunOfBytes = record->stride == 1 && hasHabit(releases, GIVES_OFFSETS_IN_BYTES) != ANSWER_NO;
        bool fitsAsCount = size == *rank + 1 && (record->count == 1 || isRunOfBytes);
        bool fitsAsBytes = record->count == 1 && size == record[-1].count * record->stride;
        if (record->offset != 0 || !(fitsAsCount || fitsAsBytes))
            continue;
        /* An element's record looks like that of a dimension written [0:1]. It could be one, if the size also fits an
         * array with more dimensions, each of at least 2 elements, inside what seems to be the element. */
        bool mayHoldBytes = size > 0 && size <= record->stride && record->stride > 1;
        bool mayHoldDimensions = size > *rank + 1 && size - *rank - 1 <= floorLog2(record->stride | 1);
        if (mayHoldBytes || mayHoldDimensions)
            return refuse(NULL, "without its name, its number of dimensions has two readings", USE_NAMES);
        break;
    }
    return FERRY_OK;
}

/* The parent item begins at the first element of its first member, which is this one if there is no other. */
static Status findMembersFirstElement(const MapList *list, int32_t at, const GivenSection *given, uintptr_t *first)
{
    int32_t parent = parentOf(list->types[at]);
    bool hasSibling = at + 1 < list->count && parentOf(list->types[at + 1]) == parent;
    if (parent != at - 1 || hasSibling || (uint64_t)list->sizes[parent] > given->elementSize)
        return refuse(given->name, "clang does not pass where this member lies in its struct",
                      "update it through a local pointer to the member");
    *first = (uintptr_t)list->begins[parent];
    return FERRY_OK;
}

static bool hasArithmetic(Span array)
{
    for (int at = 0; array.length && array.begin[array.length - 1] == ')' && at < array.length; at++)
        if (array.begin[at] == '+' || array.begin[at] == '[' || (array.begin[at] == '-' && array.begin[at + 1] != '>'))
            return true;
    return false;
}

/* Clang makes no record for an index before the first section, and leaves it out of the base too. */
static Status checkBase(const Subscripts *subscripts, const GivenSection *given)
{
    for (const Subscript *leading = subscripts->at; leading < given->subscripts; leading++) {
        int64_t index;
        if (!readLiteral(leading->parts[0], &index) || index != 0)
            return refuse(given->name, "clang drops an index that comes before the first section",
                          "write each such [i] as [i:1], or update it through a local pointer to that part");
    }
    if (hasArithmetic(subscripts->array))
        return refuse(given->name, "clang drops the arithmetic on its base",
                      "compute the base into a local pointer first");
    return FERRY_OK;
}

/* Whether the stride could be a step of 2 or more over rows that still hold the inner dimensions. */
static bool mayHaveStep(const GivenSection *given, size_t dimension)
{
    uint64_t elements = given->records[dimension].stride / given->elementSize;
    uint64_t step = 2;
    while (step * step <= elements && elements % step != 0)
        step++;
    if (elements % step != 0)
        step = elements;
    const GivenDimension *inner = &given->records[dimension + 1];
    bool isInnermost = dimension + 2 == given->rank;
    uint64_t innerBytes = (maxSize(inner->count, 1) - 1) * inner->stride + given->elementSize +
                          (isInnermost && !given->hasByteOffsets ? inner->offset * given->elementSize : 0);
    return step > 1 && given->records[dimension].stride / step >= innerBytes;
}

/* "[i::step]" reads like a C++ name in a scope, but an index has one element. */
static bool hidesStep(const GivenSection *given, size_t dimension)
{
    const Subscript *subscript = &given->subscripts[dimension];
    return subscript->hasScope && subscript->colons == 0 &&
           (given->records[dimension].count != 1 ||
            (dimension + 1 == given->rank && given->records[dimension].stride != given->elementSize));
}

/* Bytes from one index of the dimension to the next. */
static Status findUnit(const GivenSection *given, size_t dimension, uint64_t *unit)
{
    int64_t step = 1;
    *unit = given->elementSize;
    if (dimension + 1 == given->rank)
        return FERRY_OK;
    bool isWritten = given->hasNoSteps || (given->subscripts && !hidesStep(given, dimension) &&
                                           readStep(&given->subscripts[dimension], &step) && step > 0);
    if (isWritten || !mayHaveStep(given, dimension)) {
        *unit = given->records[dimension].stride / (isWritten ? (uint64_t)step : 1);
        return FERRY_OK;
    }
    if (!given->subscripts)
        return refuse(given->name,
                      "without its name, an outer dimension may be [first:length] or [first:length:step] over shorter "
                      "rows, which begin at different places",
                      USE_NAMES);
    return refuse(given->name, "clang does not pass the step of an outer dimension, and it is not a number",
                  "write the step as a number, or " USE_RECTANGLE);
}

/* With a step and no length, OpenMP rounds the length up. Clang rounds it down. */
static Status findLength(const GivenSection *given, size_t dimension, uint64_t *length)
{
    const GivenDimension *record = &given->records[dimension];
    const Subscript *subscript = given->subscripts ? &given->subscripts[dimension] : NULL;
    *length = record->count;
    if (!subscript || dimension == 0)
        return FERRY_OK;
    int64_t step;
    bool mayBeShort = !subscript->parts[1].length && (!readStep(subscript, &step) || step != 1);
    if (!mayBeShort && !hidesStep(given, dimension))
        return FERRY_OK;
    uint64_t unit = 1, rowBytes;
    TRY(findUnit(given, dimension - 1, &rowBytes));
    if (!given->hasByteOffsets)
        TRY(findUnit(given, dimension, &unit));
    if (record->stride > 0 && record->offset * unit <= rowBytes)
        *length = divideUp(rowBytes - record->offset * unit, record->stride);
    return FERRY_OK;
}

static Status readElement(GivenSection *given, Releases releases)
{
    const GivenDimension *element = given->rank - 1 < MAX_DIMENSIONS ? &given->records[given->rank] : NULL;
    if (!element || element->offset != 0 || (element->count != 1 && element->stride != 1) || !element->count ||
        !element->stride)
        return refuse(given->name, "clang's description of it cannot be read, or has over 32 dimensions",
                      "update it in a directive of its own, or " USE_RECTANGLE);
    given->elementSize = element->count * element->stride;
    /* The releases that give offsets in bytes describe an element as that many single bytes. */
    Answer hasByteOffsets = given->elementSize > 1 ? (element->count > 1 ? ANSWER_YES : ANSWER_NO)
                                                   : hasHabit(releases, GIVES_OFFSETS_IN_BYTES);
    given->hasByteOffsets = hasByteOffsets == ANSWER_YES;
    return hasByteOffsets == ANSWER_UNKNOWN ? failForUnknownRelease(releases, "where a section of bytes begins")
                                            : FERRY_OK;
}

static Status addOffsets(const GivenSection *given, uintptr_t *address)
{
    for (size_t dimension = 0; dimension < given->rank; dimension++) {
        uint64_t unit = 1;
        if (!given->hasByteOffsets && given->records[dimension].offset)
            TRY(findUnit(given, dimension, &unit));
        *address += given->records[dimension].offset * unit;
    }
    return FERRY_OK;
}

unsigned findSimpleRank(const MapList *list)
{
    size_t rank = 0;
    for (int32_t at = 0; at < list->count; at++) {
        if (isMemberWithoutParent(list, at))
            return 0;
        if (!(list->types[at] & TYPE_NON_CONTIGUOUS))
            continue;
        Subscripts subscripts;
        readSubscriptsOf(nameAt(list, at), &subscripts);
        if (subscripts.count == 0 || subscripts.count >= 16 || (rank && rank != subscripts.count) ||
            subscripts.at[0].colons == 0 || hasArithmetic(subscripts.array))
            return 0;
        rank = subscripts.count;
        for (const Subscript *subscript = subscripts.at; subscript < subscripts.at + rank; subscript++)
            if (subscript->colons == 2 || subscript->hasScope)
                return 0;
    }
    return (unsigned)rank;
}

/* The section begins with the first subscript that has a colon. */
static void findWrittenSection(Subscripts *subscripts, GivenSection *given)
{
    readSubscriptsOf(given->name, subscripts);
    size_t leading = 0;
    while (leading < subscripts->count && subscripts->at[leading].colons == 0)
        leading++;
    given->rank = subscripts->count - leading;
    given->subscripts = given->rank ? &subscripts->at[leading] : NULL;
}

Status readNonContiguousItem(const MapList *list, int32_t at, ListDialect dialect, Section *section)
{
    ListItem item = listItemAt(list, at);
    Releases releases = dialect.releases;
    GivenSection given = {
        .records = list->begins[at], .rank = dialect.simpleRank, .name = item.name, .hasNoSteps = dialect.simpleRank};
    Subscripts subscripts;
    if (!given.rank)
        findWrittenSection(&subscripts, &given);
    if (!given.rank)
        TRY(findRank(list, at, releases, &given.rank));
    TRY(readElement(&given, releases));

    section->elementSize = given.elementSize;
    section->dimensionCount = given.rank;
    section->from = item.type & TYPE_POINTER_AND_OBJECT ? readPointer(item.base) : item.base;
    bool isEmpty = false;
    for (size_t dimension = 0; dimension < given.rank; dimension++) {
        uint64_t length;
        TRY(findLength(&given, dimension, &length));
        section->dimensions[dimension] = (Dimension){.count = length, .fromPitch = given.records[dimension].stride};
        isEmpty |= length == 0;
    }
    if (isEmpty)
        return FERRY_OK;
    if (parentOf(item.type) >= 0 && !(item.type & TYPE_POINTER_AND_OBJECT))
        return findMembersFirstElement(list, at, &given, &section->from);
    if (given.subscripts)
        TRY(checkBase(&subscripts, &given));
    return addOffsets(&given, &section->from);
}
