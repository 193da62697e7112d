#include "support/strided.h"

/* Drops dimensions of one element and joins those that continue each other. Writes the rest,
 * innermost first, and returns how many there are; the first counts bytes. */
static size_t simplify(const Section *section, Dimension *kept)
{
    size_t count = 1;
    kept[0] = (Dimension){section->elementSize, 1, 1};
    for (size_t at = section->dimensionCount; at-- > 0;) {
        Dimension outer = section->dimensions[at];
        Dimension *inner = &kept[count - 1];
        if (outer.count == 0)
            return 0;
        if (outer.toPitch == inner->count * inner->toPitch && outer.fromPitch == inner->count * inner->fromPitch)
            inner->count *= outer.count;
        else if (outer.count > 1)
            kept[count++] = outer;
    }
    return section->elementSize ? count : 0;
}

Status forEachRows(const Section *section, RowsFunction *visit, void *context)
{
    Dimension dimensions[MAX_DIMENSIONS + 2];
    size_t count = simplify(section, dimensions);
    if (count == 0)
        return FERRY_OK;
    if (count == 1)
        dimensions[count++] = (Dimension){1, dimensions[0].count, dimensions[0].count};
    size_t positions[MAX_DIMENSIONS + 2];
    for (size_t at = 2; at < count; at++)
        positions[at] = 0;
    for (uintptr_t to = section->to, from = section->from;;) {
        TRY(visit(context, &(FerryCopy){(void *)to, (const void *)from, dimensions[0].count, dimensions[1].count,
                                        dimensions[1].toPitch, dimensions[1].fromPitch}));
        size_t at = 2;
        for (; at < count && ++positions[at] == dimensions[at].count; at++) {
            positions[at] = 0;
            to -= (dimensions[at].count - 1) * dimensions[at].toPitch;
            from -= (dimensions[at].count - 1) * dimensions[at].fromPitch;
        }
        if (at == count)
            return FERRY_OK;
        to += dimensions[at].toPitch;
        from += dimensions[at].fromPitch;
    }
}
