/* Non-contiguous updates. Clang 23 gives each dimension's offset in bytes. Older compilers give an
 * index, and a stride that includes the step, so the step has to be found to place the first element. */
#include "abi/maps.h"
#include "image/library.h"
#include "observe/source.h"

#include <ctype.h>

/* Outermost first. The last describes one element. */
typedef struct {
    uint64_t offset;
    uint64_t count;
    uint64_t stride;
} Record;

enum { STEP_NOT_A_NUMBER = 0 };

/* The step in the subscript that is `fromEnd` places before the last, as the program wrote it. */
static uint64_t findStep(Span expression, size_t fromEnd)
{
    const char *step = NULL;
    size_t colons = 0;
    int depth = 0;
    for (const char *at = expression.begin + expression.length; at-- > expression.begin;) {
        depth += (*at == ']' || *at == ')') - (*at == '[' || *at == '(');
        if (fromEnd == 0 && depth == 1 && *at == ':' && colons++ == 0)
            step = at + 1;
        if (fromEnd == 0 && depth == 1 && *at == '?')
            return 1; /* its colon would mislead */
        if (depth == 0 && *at == '[' && fromEnd-- == 0)
            break;
    }
    if (colons != 2 || *step == ']')
        return 1;
    char *rest;
    uint64_t value = strtoull(step, &rest, 0);
    while (isalpha((unsigned char)*rest) && rest > step)
        rest++;
    return *rest == ']' ? value : STEP_NOT_A_NUMBER;
}

/* Bytes from one index of a dimension to the next. */
static Status findUnit(const Record *records, size_t dimension, size_t innermost, size_t elementSize, const char *name,
                       uint64_t *unit)
{
    if (dimension == innermost) {
        *unit = elementSize;
        return FERRY_OK;
    }
    Span expression = itemName(name);
    uint64_t step = findStep(expression, innermost - dimension);
    if (step == STEP_NOT_A_NUMBER) {
        fail(FERRY_UNSUPPORTED,
             "%.*s: before release 23, clang does not pass where a section begins if an outer dimension has both a "
             "first index above 0 and a step that is not a literal number",
             SPAN_ARGUMENTS(expression));
        return addAdvice(FERRY_UNSUPPORTED, "write the step as a number, or use omp_target_memcpy_rect");
    }
    *unit = records[dimension].stride / step;
    return FERRY_OK;
}

static bool fitsInside(const Record *inner, uint64_t bytes)
{
    return inner->stride > 0 && inner->stride <= bytes && inner->offset < bytes &&
           inner->count <= (bytes - 1) / inner->stride + 1;
}

/* An item's size is its number of records. But before release 23, if the innermost length is not a constant,
 * it is that length in bytes. So this looks for an element's record that agrees with either meaning. A dimension
 * of length 1 can look the same, and is told by the records after it, which fit inside it. Gives 0 for none. */
static size_t countRecords(const Record *records, uint64_t size)
{
    size_t count = 0;
    for (size_t at = 1; at <= MAX_DIMENSIONS; at++) {
        const Record *record = &records[at];
        if (count && !fitsInside(record, records[count - 1].stride))
            break;
        bool fitsAsCount = size == at + 1 && (record->count == 1 || record->stride == 1);
        bool fitsAsBytes = record->count == 1 && size == record[-1].count * record->stride;
        if (record->offset == 0 && record->stride > 0 && (fitsAsCount || fitsAsBytes))
            count = at + 1;
    }
    return count;
}

Status decodeSection(const StridedItem *item, const void *callSite, Section *section, Range *bounds)
{
    const Record *records = item->records;
    size_t count = countRecords(records, (uint64_t)item->size);
    const char *name = item->name;
    uintptr_t base = item->first ? item->first : item->base;
    if (!count)
        return fail(FERRY_UNSUPPORTED, "the compiler's description of %.*s cannot be read, or has over %d dimensions",
                    SPAN_ARGUMENTS(itemName(name)), MAX_DIMENSIONS);
    const Record *element = &records[count - 1];
    section->dimensionCount = count - 1;
    section->elementSize = element->count * element->stride;
    bool hasByteOffsets = element->count > 1 || (section->elementSize == 1 && isFromClang23(callSite));

    uint64_t extent = section->elementSize;
    bool isEmpty = false;
    bool overflows = false;
    for (size_t at = 0; at < section->dimensionCount; at++) {
        uint64_t unit = item->first ? 0 : 1;
        uint64_t reach;
        if (unit && !hasByteOffsets && records[at].offset)
            TRY(findUnit(records, at, section->dimensionCount - 1, section->elementSize, name, &unit));
        base += records[at].offset * unit;
        section->dimensions[at] = (Dimension){records[at].count, records[at].stride, records[at].stride};
        isEmpty |= records[at].count == 0;
        overflows |= __builtin_mul_overflow(records[at].count - 1, records[at].stride, &reach) ||
                     __builtin_add_overflow(extent, reach, &extent) || extent > PTRDIFF_MAX;
    }
    if (overflows && !isEmpty)
        return fail(FERRY_FAILED, "%.*s has a negative or impossibly large length or step",
                    SPAN_ARGUMENTS(itemName(name)));
    section->to = section->from = base;
    *bounds = (Range){base, isEmpty ? base : base + extent};
    return FERRY_OK;
}
