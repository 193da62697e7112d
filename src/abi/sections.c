/* Items that are not simply the range that the compiler passed. src/dialect works out which elements they name. */
#include "abi/decoder.h"
#include "dialect/csections.h"
#include "dialect/fortran.h"
#include "dialect/names.h"
#include "mapping/presence.h"

typedef struct {
    Decoder *decoder;
    Mapper *mapper;
    int64_t type;
    const char *name;
    size_t declaredSize; /* see FortranItem */
    size_t elementSize;
} StridedMapper;

static Status runMapperOnRows(void *context, const FerryCopy *rows)
{
    const StridedMapper *job = context;
    for (size_t row = 0; row < rows->rows; row++) {
        uintptr_t begin = (uintptr_t)rows->from + row * rows->fromPitch;
        size_t step = job->declaredSize ? job->elementSize : rows->width;
        for (uintptr_t part = begin; part < begin + rows->width; part += step)
            runMapper(job->decoder, job->mapper,
                      &(ListItem){part, part, job->declaredSize ? job->declaredSize : step, job->type, job->name});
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
        uint64_t lastOffset;
        section->dimensions[at] = (Dimension){dimension.count, dimension.fromPitch, dimension.fromPitch};
        isEmpty |= dimension.count == 0;
        overflows |= __builtin_mul_overflow(dimension.count - 1, dimension.fromPitch, &lastOffset) ||
                     __builtin_add_overflow(extent, lastOffset, &extent) || extent > PTRDIFF_MAX;
    }
    if (overflows && !isEmpty)
        return fail(FERRY_FAILED, "%.*s has a negative or impossibly large length or step",
                    SPAN_ARGUMENTS(itemName(name)));
    *bounds = (Range){given->from, isEmpty ? given->from : given->from + extent};
    return FERRY_OK;
}

/* The bytes between a section's elements get storage but no value, so only a region may create it, for itself alone. */
static bool isMappable(const Decoder *decoder, Range bounds)
{
    Range extent;
    Match match = findPresence(decoder->construct, bounds, &extent);
    bool isRegion = decoder->construct->kind == CONSTRUCT_TARGET;
    return !decoder->isEntering || match == MATCH_INSIDE || (match == MATCH_ABSENT && isRegion);
}

static Status runMapperOnSection(Decoder *decoder, const Section *section, size_t declaredSize, TrueItem *read)
{
    StridedMapper job = {decoder,         read->mapper, read->item.type & ITEM_FLAGS,
                         read->item.name, declaredSize, section->elementSize};
    read->mapper = NULL;
    return forEachRows(section, runMapperOnRows, &job);
}

/* With a `declaredSize`, the section may be contiguous. */
static Status addSection(Decoder *decoder, const Section *given, size_t declaredSize, bool isStrided, TrueItem *read)
{
    Construct *construct = decoder->construct;
    ListItem *item = &read->item;
    Range bounds = {0, 0};
    TRY(keepSection(construct, given, item->name, &bounds));
    uint32_t position = (uint32_t)construct->sections.count - 1;
    if (isStrided && construct->kind != CONSTRUCT_UPDATE && (read->mapper || !isMappable(decoder, bounds)))
        return failNotContiguous(item->name);
    /* A mapper names all that is to be copied, apart from what lies beyond the declared type. */
    read->isDone = bounds.begin == bounds.end || (read->mapper && !declaredSize);
    read->section = isStrided ? position : NO_ITEM;
    item->begin = bounds.begin;
    item->size = bounds.end - bounds.begin;
    return read->mapper ? runMapperOnSection(decoder, &construct->sections.at[position], declaredSize, read) : FERRY_OK;
}

/* Then a map clause copies nothing, and it does not matter which of the entry's elements it names. */
static bool staysPresent(const Decoder *decoder, const ListItem *item)
{
    const Construct *construct = decoder->construct;
    return construct->kind != CONSTRUCT_UPDATE && !(item->type & (TYPE_ALWAYS | TYPE_DELETE)) &&
           countReferences(construct, (Range){item->begin, item->begin + item->size}) > (decoder->isEntering ? 0 : 1);
}

/* If it were not contiguous, it would reach further than its size, and so beyond what is mapped. */
static bool isProvenContiguous(const Construct *construct, const ListItem *item)
{
    Range range = {item->begin, item->begin + item->size}, extent;
    Match match = findPresence(construct, range, &extent);
    return match == MATCH_ABSENT || (match == MATCH_INSIDE && extent.end == range.end);
}

static Status readTrueFortranItem(Decoder *decoder, int32_t at, TrueItem *read)
{
    ConstructKind kind = decoder->construct->kind;
    ClauseUse use = kind == CONSTRUCT_TARGET   ? CLAUSE_OF_REGION
                    : kind == CONSTRUCT_UPDATE ? CLAUSE_OF_UPDATE
                                               : CLAUSE_OF_DATA_DIRECTIVE;
    FortranItem fortran;
    fortran.item = &read->item;
    Status status = readFortranItem(decoder->list, at, decoder->dialect, use, &fortran);
    if (UNLIKELY(status != FERRY_OK)) {
        read->item = listItemAt(decoder->list, at);
        return staysPresent(decoder, &read->item) ? FERRY_OK : status;
    }
    if (fortran.shape == SHAPE_UNPROVEN && !isProvenContiguous(decoder->construct, &read->item))
        return failUnprovenShape(read->item.name);
    bool isStrided = fortran.shape == SHAPE_STRIDED;
    return isStrided || (fortran.declaredSize && read->mapper)
               ? addSection(decoder, &fortran.section, fortran.declaredSize, isStrided, read)
               : FERRY_OK;
}

Status readTrueItem(Decoder *decoder, int32_t at, TrueItem *read)
{
    *read = (TrueItem){listItemAt(decoder->list, at), mapperAt(decoder->list, at), NO_ITEM, false};
    if (decoder->dialect.isFortran)
        return readTrueFortranItem(decoder, at, read);
    const ListItem *item = &read->item;
    Section section;
    if (item->type & TYPE_NON_CONTIGUOUS)
        TRY(readNonContiguousItem(decoder->list, at, decoder->dialect, &section));
    else if ((ptrdiff_t)item->size > 0 && decoder->construct->kind == CONSTRUCT_UPDATE && namesAStep(item->name))
        TRY(readLostStep(item, &section));
    else
        return FERRY_OK;
    return addSection(decoder, &section, 0, true, read);
}
