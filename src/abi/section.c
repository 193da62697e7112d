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

Status decodeSection(const StridedItem *item, const void *callSite, Section *section, Range *bounds)
{
    int64_t count = item->recordCount;
    const char *name = item->name;
    uintptr_t base = item->first ? item->first : item->base;
    if (count < 2 || count > MAX_DIMENSIONS + 1)
        return fail(FERRY_UNSUPPORTED, "a strided update has %zd dimensions, and the limit is %d", count - 1,
                    MAX_DIMENSIONS);
    const Record *records = item->records;
    const Record *element = &records[count - 1];
    section->dimensionCount = (size_t)count - 1;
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
