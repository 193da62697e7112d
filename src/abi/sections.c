/* Items that are not simply the range that the compiler passed. src/dialect works out which elements they name. */
#include "abi/decoder.h"
#include "dialect/csections.h"
#include "dialect/fortran.h"
#include "dialect/names.h"
#include "mapping/presence.h"

typedef struct {
    Decoder *decoder;
    Mapper *mapper;
    const ListItem *item;
} StridedMapper;

static Status runMapperOnRows(void *context, const FerryCopy *rows)
{
    const StridedMapper *job = context;
    int64_t type = job->item->type & (TYPE_TO | TYPE_FROM | TYPE_PRESENT);
    for (size_t row = 0; row < rows->rows; row++) {
        uintptr_t begin = (uintptr_t)rows->from + row * rows->fromPitch;
        runMapper(job->decoder, job->mapper, &(ListItem){begin, begin, rows->width, type, job->item->name});
    }
    return FERRY_OK;
}

/* Keeps the section in the construct, with the same layout on both sides. Its bounds are empty if it is. */
static Status keepSection(Construct *construct, const Section *given, const char *name, Range *bounds)
{
    Section *section = PUSH(construct->sections);
    section->to = section->from = given->from;
    section->elementSize = given->elementSize;
    section->dimensionCount = given->dimensionCount;
    uint64_t extent = given->elementSize;
    bool isEmpty = false, overflows = false;
    for (size_t at = 0; at < given->dimensionCount; at++) {
        Dimension dimension = given->dimensions[at];
        uint64_t reach;
        section->dimensions[at] = (Dimension){dimension.count, dimension.fromPitch, dimension.fromPitch};
        isEmpty |= dimension.count == 0;
        overflows |= __builtin_mul_overflow(dimension.count - 1, dimension.fromPitch, &reach) ||
                     __builtin_add_overflow(extent, reach, &extent) || extent > PTRDIFF_MAX;
    }
    if (overflows && !isEmpty)
        return fail(FERRY_FAILED, "%.*s has a negative or impossibly large length or step",
                    SPAN_ARGUMENTS(itemName(name)));
    *bounds = (Range){given->from, isEmpty ? given->from : given->from + extent};
    return FERRY_OK;
}

/* The bytes between a section's elements get storage but no value. That must not outlast a region, or whatever lies
 * there would count as present. */
static Status checkMappable(const Decoder *decoder, Range bounds, const ListItem *item)
{
    Range extent;
    Match match = findPresence(decoder->construct, bounds, &extent);
    bool isRegion = decoder->construct->kind == CONSTRUCT_TARGET;
    return !decoder->isEntering || match == MATCH_INSIDE || (match == MATCH_ABSENT && isRegion)
               ? FERRY_OK
               : failNotContiguous(item->name);
}

/* Adds an item for the copies of a section that is not contiguous. `item` becomes the range that is left to be mapped,
 * which in an update is none. */
static Status addSection(Decoder *decoder, int32_t at, const Section *section, ListItem *item)
{
    Construct *construct = decoder->construct;
    Mapper *mapper = decoder->list->mappers ? decoder->list->mappers[at] : NULL;
    bool isUpdate = construct->kind == CONSTRUCT_UPDATE;
    Range bounds = {0, 0};
    TRY(keepSection(construct, section, item->name, &bounds));
    size_t position = construct->sections.count - 1;
    if (!isUpdate)
        TRY(mapper ? failNotContiguous(item->name) : checkMappable(decoder, bounds, item));
    if (mapper)
        TRY(forEachRows(&construct->sections.at[position], runMapperOnRows, &(StridedMapper){decoder, mapper, item}));
    else if (bounds.begin != bounds.end)
        addItem(construct, bounds.begin, bounds.end - bounds.begin, position, item->name,
                ((uint32_t)item->type & ITEM_FLAGS) | MAP_STRIDED);
    item->begin = isUpdate ? 0 : bounds.begin;
    item->size = bounds.end - bounds.begin;
    item->type &= ~(int64_t)(TYPE_TO | TYPE_FROM);
    return FERRY_OK;
}

/* If it were not contiguous, it would reach further than its size, and so beyond what is mapped. */
static bool isProvenContiguous(const Construct *construct, const ListItem *item)
{
    Range range = {item->begin, item->begin + item->size}, extent;
    Match match = findPresence(construct, range, &extent);
    return match == MATCH_ABSENT || (match == MATCH_INSIDE && extent.end == range.end);
}

static Status readTrueFortranItem(Decoder *decoder, int32_t at, ListItem *item)
{
    ConstructKind kind = decoder->construct->kind;
    ClauseUse use = kind == CONSTRUCT_TARGET   ? CLAUSE_OF_REGION
                    : kind == CONSTRUCT_UPDATE ? CLAUSE_OF_UPDATE
                                               : CLAUSE_OF_DATA_DIRECTIVE;
    FortranItem read;
    TRY(readFortranItem(decoder->list, at, decoder->dialect, use, &read));
    *item = read.item;
    if (read.shape == SHAPE_UNPROVEN && !isProvenContiguous(decoder->construct, item))
        return failUnprovenShape(item->name);
    return read.shape == SHAPE_STRIDED ? addSection(decoder, at, &read.section, item) : FERRY_OK;
}

Status readTrueItem(Decoder *decoder, int32_t at, ListItem *item)
{
    if (decoder->dialect.isFortran)
        return readTrueFortranItem(decoder, at, item);
    *item = listItemAt(decoder->list, at);
    Section section;
    if (item->type & TYPE_NON_CONTIGUOUS)
        TRY(readNonContiguousItem(decoder->list, at, decoder->dialect, &section));
    else if ((ptrdiff_t)item->size > 0 && decoder->construct->kind == CONSTRUCT_UPDATE && namesAStep(item->name))
        TRY(readLostStep(item, &section));
    else
        return FERRY_OK;
    return addSection(decoder, at, &section, item);
}
