#include "device/addresses.h"

#include "support/loaded.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/uio.h>
#include <unistd.h>

/* Linux puts new mappings beside the libraries, and extends the heap upwards. */
#define ROOM_FOR_MAPPINGS ((uintptr_t)1 << 41)
#define ROOM_FOR_THE_HEAP ((uintptr_t)1 << 38)

/* Unasked, Linux maps nothing above this, and nothing below but a program that is not position-independent. */
static Range addressSpace = {(uintptr_t)1 << ZONE_BITS, (uintptr_t)1 << ADDRESS_BITS};

static bool includeProgram(void *unused, const LoadedObject *program)
{
    (void)unused;
    addressSpace.begin = minSize(addressSpace.begin, program->extent.begin);
    return true;
}

__attribute__((constructor(102))) static void locateProgram(void)
{
    searchLoadedObjects(includeProgram, NULL);
}

Range findAddressSpace(void)
{
    return addressSpace;
}

uintptr_t findWordIn(Range addresses, uintptr_t *at, uintptr_t end)
{
    uintptr_t word;
    for (uintptr_t next = alignUp(*at, sizeof word); next + sizeof word <= end; next += sizeof word) {
        memcpy(&word, (const void *)next, sizeof word);
        if (UNLIKELY(word - addresses.begin < addresses.end - addresses.begin)) {
            *at = next + sizeof word;
            return word;
        }
    }
    return 0;
}

/* Both vendors' drivers reserve the addresses of device memory in the process too. */
void readMemoryMap(Ranges *mapped, uintptr_t highest)
{
    FILE *file = fopen("/proc/self/maps", "re");
    if (!file)
        return;
    /* Linux writes only the lines that are asked for, and the first may be enough. */
    char buffer[256];
    if (highest < addressSpace.end)
        setvbuf(file, buffer, _IOFBF, sizeof buffer);
    Range range = {0, 0};
    /* NOLINTNEXTLINE(cert-err34-c): the kernel wrote these numbers. */
    while (range.begin <= highest && fscanf(file, "%" SCNxPTR "-%" SCNxPTR "%*[^\n]", &range.begin, &range.end) == 2)
        appendRange(mapped, range);
    fclose(file);
}

/* Returns an address in the range whose zone was marked in this round, or zero. */
static uintptr_t occupyZones(VacantZones *zones, Range range)
{
    uintptr_t marked = 0;
    for (size_t zone = range.begin >> ZONE_BITS; zone < ZONE_COUNT && zone << ZONE_BITS < range.end; zone++) {
        if (zones->marks[zone] == zones->round)
            marked = maxSize(range.begin, zone << ZONE_BITS);
        zones->marks[zone] = 0;
    }
    return marked;
}

static COLD void findVacantZones(VacantZones *zones)
{
    Ranges mapped = {0};
    readMemoryMap(&mapped, UINTPTR_MAX);
    memset(zones->marks, mapped.count ? UINT8_MAX : 0, sizeof zones->marks);
    uintptr_t library = (uintptr_t)&addressSpace, heap = (uintptr_t)sbrk(0);
    *PUSH(mapped) = (Range){excessOver(library, ROOM_FOR_MAPPINGS), library + ROOM_FOR_MAPPINGS};
    *PUSH(mapped) = (Range){heap, heap + ROOM_FOR_THE_HEAP};
    FOR_EACH (range, mapped)
        occupyZones(zones, *range);
    free(mapped.at);
    zones->isKnown = true;
    zones->round = 1;
}

uintptr_t findWordInOccupiedZone(VacantZones *zones, uintptr_t *at, uintptr_t end)
{
    if (UNLIKELY(!zones->isKnown))
        findVacantZones(zones);
    Range space = addressSpace;
    uint8_t round = zones->round;
    uintptr_t next = *at, highest = zones->highestWord, word;
    while ((word = findWordIn(space, &next, end)) && zones->marks[word >> ZONE_BITS]) {
        zones->marks[word >> ZONE_BITS] = round;
        highest = maxSize(highest, word);
    }
    zones->highestWord = highest;
    *at = next;
    return word;
}

uintptr_t findMemoryInMarkedZones(VacantZones *zones)
{
    if (!zones->highestWord)
        return 0;
    Ranges mapped = {0};
    readMemoryMap(&mapped, zones->highestWord);
    uintptr_t found = mapped.count ? 0 : zones->highestWord;
    FOR_EACH (range, mapped)
        found = maxSize(found, occupyZones(zones, *range));
    free(mapped.at);
    zones->highestWord = 0;
    zones->round = zones->round % (UINT8_MAX - 1) + 1;
    return found;
}

bool isHostData(uintptr_t address)
{
    char byte;
    struct iovec own = {&byte, 1}, other = {(void *)address, 1};
    bool isReadable = process_vm_readv(getpid(), &own, 1, &other, 1, 0) == 1 || errno != EFAULT;
    return isReadable && !isConstantData(address);
}
