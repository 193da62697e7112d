/* Which elements a Fortran list item names. flang passes every section as a contiguous range of the right size, and
 * takes every array to be contiguous. The descriptor and the name show where that is false. */
#include "dialect/fortran.h"
#include "dialect/subscripts.h"

/* A number that lies between two bounds, and its value in the last solution. */
typedef struct {
    uint64_t least, most, value;
} Unknown;

/* One dimension of a section. Indices count from zero. */
typedef struct {
    Unknown first;
    Unknown length;
    uint64_t weight; /* what flang multiplies the first index by */
} Axis;

static COLD Status refuse(const char *name, const char *reason, const char *advice)
{
    if (isNameless(name))
        fail(FERRY_UNSUPPORTED, "an array that the construct uses %s", reason);
    else
        fail(FERRY_UNSUPPORTED, "%.*s %s", SPAN_ARGUMENTS(itemName(name)), reason);
    return addAdvice(FERRY_UNSUPPORTED, "%s", advice);
}

Status failUnprovenShape(const char *name)
{
    return refuse(name,
                  "is contiguous if its leading dimensions are whole, and otherwise not; flang does not say which",
                  "write a whole dimension as \":\", or update a part through a pointer, as in p => a(i:j,k:l)");
}

Status failNotContiguous(const char *name)
{
    return refuse(name, "is not contiguous, and flang passes it as if it were",
                  "map a contiguous array that holds it, and update the part through a pointer, as in p => a(i,:)");
}

/* False if the text does not tell. */
static bool readLength(const Subscript *subscript, uint64_t *length)
{
    int64_t difference = 0;
    bool isKnown = subscript->colons == 0 || readDifference(subscript->parts[0], subscript->parts[1], &difference);
    *length = (uint64_t)difference + 1;
    return isKnown && difference >= 0;
}

static bool isSingle(const Subscript *subscript)
{
    uint64_t length;
    return readLength(subscript, &length) && length == 1;
}

static bool isWhole(const Subscript *subscript)
{
    return subscript->colons == 1 && !subscript->parts[0].length && !subscript->parts[1].length;
}

/* By the text alone. `outermost` gets the last dimension that may have several elements. */
static Shape shapeByText(const Subscripts *subscripts, size_t *outermost)
{
    *outermost = subscripts->count ? subscripts->count - 1 : 0;
    while (*outermost > 0 && isSingle(&subscripts->at[*outermost]))
        --*outermost;
    Shape shape = SHAPE_CONTIGUOUS;
    for (size_t at = 0; at < *outermost; at++) {
        if (subscripts->at[at].colons == 0)
            return SHAPE_STRIDED;
        if (!isWhole(&subscripts->at[at]))
            shape = SHAPE_UNPROVEN;
    }
    return shape;
}

/* Unless an array's shape is constant, flang's sum for the first element's address takes a dimension that has a single
 * index, and no colon, to have one element. That shifts the dimensions after it. */
static bool hasLeadingIndex(const Subscripts *subscripts)
{
    for (size_t at = 0; at + 1 < subscripts->count; at++)
        if (subscripts->at[at].colons == 0)
            return true;
    return false;
}

static COLD Status failUnknownFirstElement(const char *name)
{
    return refuse(name, "could begin at several elements: flang may add up its indices without their strides",
                  "write each index i as i:i");
}

bool mayBeFortranSection(const MapList *list, int32_t at)
{
    Subscripts subscripts;
    size_t outermost;
    readFortranSubscripts(itemName(list->names[at]), &subscripts);
    return shapeByText(&subscripts, &outermost) != SHAPE_CONTIGUOUS || hasLeadingIndex(&subscripts);
}

/* Compares the section's distance from the array's start with its size. A contiguous section of n columns begins a
 * whole number of columns in, and each has an nth of its size. */
static Shape shapeByOffset(const Subscripts *subscripts, size_t outermost, const ListItem *item)
{
    const Subscript *last = &subscripts->at[subscripts->count - 1];
    uint64_t offset = item->begin - item->base;
    uint64_t length;
    int64_t index;
    if (memchr(subscripts->array.begin, '%', (size_t)subscripts->array.length)) /* the base is not the array's */
        return SHAPE_UNPROVEN;
    if (readLength(&subscripts->at[outermost], &length) && length > 1 && length <= item->size &&
        offset % (item->size / length) != 0)
        return SHAPE_STRIDED;
    /* For a(..., k:l) with a literal k, that number is k - 1 only if the columns are whole. Longer columns, or a lower
     * bound below 1, would give more. */
    bool isTight = readLength(last, &length) && readLiteral(last->parts[0], &index) && index > 1 &&
                   offset == (uint64_t)(index - 1) * (item->size / length);
    return isTight ? SHAPE_CONTIGUOUS : SHAPE_UNPROVEN;
}

Status readUndescribedSection(ClauseUse use, FortranItem *read)
{
    Subscripts subscripts;
    size_t outermost;
    readFortranSubscripts(itemName(read->item->name), &subscripts);
    Shape shape = shapeByText(&subscripts, &outermost);
    if (shape == SHAPE_UNPROVEN)
        shape = shapeByOffset(&subscripts, outermost, read->item);
    if (shape == SHAPE_STRIDED)
        return failNotContiguous(read->item->name);
    if (hasLeadingIndex(&subscripts) && read->item->begin != read->item->base)
        return failUnknownFirstElement(read->item->name);
    /* OpenMP allows only contiguous sections in a map clause. */
    read->shape = use == CLAUSE_OF_UPDATE ? shape : SHAPE_CONTIGUOUS;
    return FERRY_OK;
}

/* Counts, up to 2, the ways in which the first indices of `count` axes add up to the offset. */
static unsigned solveFirstIndices(Axis *axes, size_t count, uint64_t offset) /* NOLINT(misc-no-recursion) */
{
    if (count == 0)
        return offset == 0;
    Axis *axis = &axes[count - 1];
    uint64_t innerMost = 0;
    for (size_t at = 0; at + 1 < count; at++)
        innerMost += axes[at].first.most * axes[at].weight;
    uint64_t least = maxSize(axis->first.least, offset > innerMost ? divideUp(offset - innerMost, axis->weight) : 0);
    unsigned solutions = 0;
    for (uint64_t index = least; index <= minSize(axis->first.most, offset / axis->weight) && solutions < 2; index++) {
        unsigned found = solveFirstIndices(axes, count - 1, offset - index * axis->weight);
        solutions += found;
        if (found)
            axis->first.value = index;
    }
    return solutions;
}

/* The same for the lengths whose product is the number of elements. */
static unsigned solveLengths(Axis *axes, size_t count, uint64_t elements) /* NOLINT(misc-no-recursion) */
{
    if (count == 0)
        return elements == 1;
    Axis *axis = &axes[count - 1];
    uint64_t innerMost = 1;
    for (size_t at = 0; at + 1 < count; at++)
        innerMost *= axes[at].length.most;
    unsigned solutions = 0;
    for (uint64_t length = maxSize(axis->length.least, divideUp(elements, maxSize(innerMost, 1)));
         length <= minSize(axis->length.most, elements) && solutions < 2; length++) {
        unsigned found = elements % length == 0 ? solveLengths(axes, count - 1, elements / length) : 0;
        solutions += found;
        if (found)
            axis->length.value = length;
    }
    return solutions;
}

/* Undoes flang's sum for the first element's address; see hasLeadingIndex. */
static unsigned findFirstIndices(const ArrayDescriptor *descriptor, const Subscript *subscripts, uint64_t offset,
                                 Axis *axes)
{
    uint64_t weight = 1;
    for (size_t at = 0; at < descriptor->rank; at++) {
        uint64_t extent = (uint64_t)descriptor->dimensions[at].extent;
        int64_t index = descriptor->dimensions[at].lowerBound;
        bool isKnown = !subscripts[at].parts[0].length || readLiteral(subscripts[at].parts[0], &index);
        uint64_t first = (uint64_t)(index - descriptor->dimensions[at].lowerBound);
        axes[at] = (Axis){.first = {isKnown ? first : 0, isKnown ? minSize(first, extent - 1) : extent - 1, 0},
                          .weight = weight};
        weight *= subscripts[at].colons ? extent : 1;
    }
    return solveFirstIndices(axes, descriptor->rank, offset);
}

static unsigned findLengths(const ArrayDescriptor *descriptor, const Subscript *subscripts, uint64_t elements,
                            Axis *axes)
{
    for (size_t at = 0; at < descriptor->rank; at++) {
        uint64_t rest = (uint64_t)descriptor->dimensions[at].extent - axes[at].first.value;
        uint64_t length;
        int64_t last;
        if (readLength(&subscripts[at], &length))
            axes[at].length = (Unknown){length, minSize(length, rest), 0};
        else if (!subscripts[at].parts[1].length)
            axes[at].length = (Unknown){rest, rest, 0};
        else if (readLiteral(subscripts[at].parts[1], &last)) {
            length = (uint64_t)(last - descriptor->dimensions[at].lowerBound) + 1 - axes[at].first.value;
            axes[at].length = (Unknown){maxSize(length, 1), minSize(length, rest), 0};
        } else
            axes[at].length = (Unknown){1, rest, 0};
    }
    return solveLengths(axes, descriptor->rank, elements);
}

static uintptr_t firstElementOf(const ArrayDescriptor *descriptor, const Axis *axes)
{
    uintptr_t address = (uintptr_t)descriptor->data;
    for (size_t at = 0; at < descriptor->rank; at++)
        address += axes[at].first.value * (uint64_t)descriptor->dimensions[at].stride;
    return address;
}

/* The host's and the device's copies have the same layout, so a falling dimension can be copied rising. */
static void describeSection(const ArrayDescriptor *descriptor, const Axis *axes, FortranItem *read)
{
    Section *section = &read->section;
    section->from = read->item->begin = firstElementOf(descriptor, axes);
    section->elementSize = descriptor->elementSize;
    section->dimensionCount = descriptor->rank;
    uint64_t contiguousStride = descriptor->elementSize;
    for (size_t at = 0; at < descriptor->rank; at++) {
        int64_t stride = descriptor->dimensions[at].stride;
        uint64_t length = axes[at].length.value;
        if (length > 1 && (uint64_t)stride != contiguousStride)
            read->shape = SHAPE_STRIDED;
        contiguousStride *= length;
        if (stride < 0)
            section->from += (length - 1) * (uint64_t)stride;
        section->dimensions[descriptor->rank - 1 - at] =
            (Dimension){.count = length, .fromPitch = stride < 0 ? -(uint64_t)stride : (uint64_t)stride};
    }
    read->item->size = contiguousStride;
}

/* flang counts a string as one character in the offset, and in the size too if its length is deferred. */
static Status solveSection(const ArrayDescriptor *descriptor, const Subscripts *subscripts, bool mustBeContiguous,
                           Axis *axes, FortranItem *read)
{
    ListItem *item = read->item;
    size_t element = descriptor->elementSize, width = characterWidthOf(descriptor);
    size_t offset = item->begin - (uintptr_t)descriptor->data, unit = width ? width : element;
    unsigned starts = subscripts->count == descriptor->rank && offset % unit == 0
                          ? findFirstIndices(descriptor, subscripts->at, offset / unit, axes)
                          : 0;
    if (starts > 1)
        return failUnknownFirstElement(item->name);
    unsigned shapes = 0;
    if (starts && item->size % element == 0)
        shapes += findLengths(descriptor, subscripts->at, item->size / element, axes);
    if (starts && unit != element) {
        Axis deferred[MAX_DIMENSIONS];
        unsigned further = findLengths(descriptor, subscripts->at, item->size / unit,
                                       memcpy(deferred, axes, descriptor->rank * sizeof *axes));
        if (further)
            memcpy(axes, deferred, descriptor->rank * sizeof *axes);
        shapes += further;
    }
    if (shapes == 0)
        return refuse(item->name,
                      "does not fit its array's bounds, has a stride, or is polymorphic: flang passes it wrongly",
                      "name it through a pointer, as in p => a(i:j:2,k)");
    if (shapes == 1)
        describeSection(descriptor, axes, read);
    else if (mustBeContiguous && unit == element)
        item->begin = firstElementOf(descriptor, axes);
    else
        return refuse(item->name, "could have several shapes, contiguous or not: flang passes only its size",
                      "write a whole dimension as \":\", or update a part through a pointer, as in p => a(i:j,k:l)");
    return FERRY_OK;
}

Status readDescribedSection(const ArrayDescriptor *descriptor, ClauseUse use, FortranItem *read)
{
    bool isContiguous;
    size_t elements = measureArray(descriptor, &isContiguous);
    size_t bytes = elements * descriptor->elementSize;
    ListItem *item = read->item;
    /* At the end of `target data`, a pointer may describe something else than was mapped. */
    if (item->begin - (uintptr_t)descriptor->data >= bytes)
        return FERRY_OK;
    Subscripts subscripts;
    Axis axes[MAX_DIMENSIONS];
    readFortranSubscripts(itemName(item->name), &subscripts);
    if (subscripts.count) {
        /* OpenMP allows only contiguous sections in a map clause. */
        bool mustBeContiguous = isContiguous && use != CLAUSE_OF_UPDATE;
        return item->size && descriptor->rank ? solveSection(descriptor, &subscripts, mustBeContiguous, axes, read)
                                              : FERRY_OK;
    }
    if (item->begin != (uintptr_t)descriptor->data || item->size > bytes || item->size % elements != 0)
        return FERRY_OK;
    /* For a polymorphic variable or a deferred length, flang passes the size of the declared type. */
    read->declaredSize = item->size < bytes ? item->size / elements : 0;
    for (size_t at = 0; at < descriptor->rank; at++)
        axes[at] = (Axis){.length.value = (uint64_t)descriptor->dimensions[at].extent};
    describeSection(descriptor, axes, read);
    return FERRY_OK;
}
