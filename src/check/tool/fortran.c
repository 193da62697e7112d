/* What Fortran's lists tell about an array besides its name: its bounds, and clues to a name that is missing. */
#include "check/tool/findings.h"
#include "check/tool/host.h"

#include "dialect/descriptors.h"
#include "dialect/names.h"
#include "mapping/construct.h"

#include <string.h>

typedef union {
    ArrayDescriptor descriptor;
    char room[sizeof(ArrayDescriptor) + LARGEST_RANK * sizeof(DescribedDimension)];
} DescriptorCopy;

/* Reads nothing beyond `end`. */
static bool readDescriptorAt(uintptr_t address, uintptr_t end, DescriptorCopy *copy)
{
    Range range = {address, minSize(end, address + sizeof *copy)};
    return sizeOf(range) >= sizeof(ArrayDescriptor) && tryToReadHost(copy, range) &&
           copy->descriptor.version == DESCRIPTOR_VERSION && copy->descriptor.rank <= LARGEST_RANK &&
           sizeOfRank(copy->descriptor.rank) <= sizeOf(range);
}

/* A descriptor is sent whole, or as its first word and the rest. */
bool isPartOfDescriptor(const Buffer *buffer, Range host)
{
    DescriptorCopy copy;
    for (uintptr_t begin = host.begin - WORD_SIZE; begin <= host.begin; begin += WORD_SIZE)
        if (isWithin(begin, buffer->host) && readDescriptorAt(begin, buffer->host.end, &copy) &&
            host.end <= begin + sizeOfRank(copy.descriptor.rank) + LARGEST_ADDENDUM)
            return true;
    return false;
}

static ArrayBounds boundsOf(const Construct *construct, uintptr_t host)
{
    FOR_EACH (attach, construct->attaches) {
        const MapItem *holder = &construct->items.at[attach->holder];
        DescriptorCopy copy;
        const ArrayDescriptor *descriptor = &copy.descriptor;
        if (construct->items.at[attach->pointee].begin != host || !holder->use ||
            !readDescriptorAt(attach->pointer, useOf(construct, holder)->host.end, &copy))
            continue;
        bool isContiguous;
        measureArray(descriptor, &isContiguous);
        if (!isContiguous || descriptor->rank > DIMENSION_LIMIT)
            break;
        ArrayBounds bounds = {.rank = descriptor->rank, .elementSize = descriptor->elementSize};
        for (size_t at = 0; at < bounds.rank; at++)
            bounds.dimensions[at] =
                (ArrayDimension){descriptor->dimensions[at].lowerBound, descriptor->dimensions[at].extent};
        return bounds;
    }
    return (ArrayBounds){0};
}

typedef struct {
    uintptr_t data;
    int64_t offset; /* in elements, from the data to where all subscripts are zero */
    size_t elementSize;
    int32_t version;
    uint8_t rank, type;
    uint16_t attribute;
    int64_t span;
    struct {
        int64_t stride, lowerBound, upperBound;
    } dimensions[DIMENSION_LIMIT];
} GfortranDescriptor;

/* Nothing marks a pointer as the beginning of a descriptor, but the fields of one agree with each other. */
static ArrayBounds readGfortranBounds(uintptr_t address)
{
    GfortranDescriptor copy;
    size_t headerBytes = offsetof(GfortranDescriptor, dimensions);
    if (!tryToReadHost(&copy, (Range){address, address + headerBytes}) || copy.version || copy.rank > DIMENSION_LIMIT ||
        !tryToReadHost(&copy, (Range){address, address + headerBytes + copy.rank * sizeof *copy.dimensions}))
        return (ArrayBounds){0};
    ArrayBounds bounds = {.rank = copy.rank, .elementSize = copy.elementSize};
    uint64_t stride = 1, first = (uint64_t)copy.offset;
    for (size_t at = 0; at < bounds.rank; at++) {
        uint64_t lowerBound = (uint64_t)copy.dimensions[at].lowerBound;
        uint64_t extent = (uint64_t)copy.dimensions[at].upperBound - lowerBound + 1;
        if ((uint64_t)copy.dimensions[at].stride != stride)
            return (ArrayBounds){0};
        bounds.dimensions[at] = (ArrayDimension){(int64_t)lowerBound, (int64_t)extent};
        first += lowerBound * stride;
        stride *= extent;
    }
    return first == 0 && bounds.rank && bounds.elementSize ? bounds : (ArrayBounds){0};
}

static ArrayBounds gfortranBoundsOf(const Construct *construct, uintptr_t host)
{
    ArrayBounds bounds = {0};
    FOR_EACH (attach, construct->attaches)
        if (!bounds.rank && construct->items.at[attach->pointee].begin == host)
            bounds = readGfortranBounds(attach->pointer);
    return bounds;
}

/* They are the same each time that the directive runs, so they are gathered once. */
static const ItemClues *cluesFor(const Construct *construct, uintptr_t host)
{
    static Index gathered;
    uint64_t position = positionOfItem(construct, host);
    uintptr_t key = hashAddress(hashAddress((uintptr_t)construct->callSite, 64) + position, 63) | 1;
    ItemClues *clues = position ? findExactly(&gathered, key) : NULL;
    if (position && !clues) {
        clues = allocZeroed(1, sizeof *clues);
        gatherClues(construct, host, clues);
        insertKey(&gathered, key, clues);
    }
    return clues;
}

/* The latest regions, each at its number modulo the limit. */
enum { REGION_LIMIT = 256 };
static struct {
    Site site;
    RegionValues values;
} regions[REGION_LIMIT];
static uint64_t regionCount;

void noteRegionValues(void)
{
    const Construct *region = runningConstruct;
    if (region->gcc.convention != FERRY_CALL_LLVM || !region->clauses.count || !isFlangName(region->clauses.at[0].name))
        return;
    regionCount++;
    regions[regionCount % REGION_LIMIT].site = siteOf(region);
    RegionValues *values = &regions[regionCount % REGION_LIMIT].values;
    values->count = 0;
    FOR_EACH (clause, region->clauses) {
        bool isInteger = clause->size == sizeof(int32_t) || clause->size == sizeof(int64_t);
        if (!(clause->flags & MAP_FIRSTPRIVATE)) {
            Buffer *buffer = clause->size ? findLiveBufferOfHost(clause->begin) : NULL;
            if (buffer)
                buffer->latestRegion = regionCount;
        } else if (isInteger && values->count < REGION_VALUE_LIMIT) {
            SourcePlace place = parseItemPlace(clause->name);
            int64_t value = clause->size == sizeof(int32_t) ? (int32_t)clause->base : (int64_t)clause->base;
            values->at[values->count++] = (RegionValue){place.line, place.column, clause->size, value};
        }
    }
}

void saveRegionValues(CheckFinding *finding, const Buffer *buffer)
{
    if (!buffer->latestRegion || regionCount - buffer->latestRegion >= REGION_LIMIT)
        return;
    finding->latestRegion = saveSite(regions[buffer->latestRegion % REGION_LIMIT].site);
    finding->regionValues = regions[buffer->latestRegion % REGION_LIMIT].values;
}

void learnFortranVariable(Buffer *buffer, const Event *event)
{
    if (event->construct->gcc.convention != FERRY_CALL_LLVM) {
        buffer->bounds = gfortranBoundsOf(event->construct, event->host);
        return;
    }
    Range host = {event->host, event->host + event->size};
    buffer->isDescriptor = readDescriptorAt(host.begin, host.end, &(DescriptorCopy){0});
    buffer->bounds = boundsOf(event->construct, event->host);
    buffer->clues = isNameless(event->name) ? cluesFor(event->construct, event->host) : NULL;
}
