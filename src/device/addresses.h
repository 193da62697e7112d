/* What the process's address space says about a word that may be an address. */
#ifndef FERRY_DEVICE_ADDRESSES_H
#define FERRY_DEVICE_ADDRESSES_H

#include "device/pieces.h"

enum { ADDRESS_BITS = 47, ZONE_BITS = 32, ZONE_COUNT = 1 << (ADDRESS_BITS - ZONE_BITS) };

/* Two small integers side by side look like an address, whose upper half chooses one of the zones of 4 GiB. Nearly all
 * zones are vacant: they hold nothing, and Linux puts nothing there unless it is asked to. So a word that points into
 * one is not kept. Its zone is marked, and one short look at the memory map later clears all such words together. */
typedef struct {
    bool isKnown;
    uint8_t round;             /* counts the looks, but is never zero */
    uintptr_t highestWord;     /* of this round */
    uint8_t marks[ZONE_COUNT]; /* zero unless the zone is vacant; otherwise the last round that had a word there */
} VacantZones;

/* The addresses that a process can have. */
Range findAddressSpace(void);

/* The first word from `*at` on that lies in `addresses`, or zero. Moves `*at` past it. */
uintptr_t findWordIn(Range addresses, uintptr_t *at, uintptr_t end);
/* The same for a word in the address space. It passes over those in vacant zones, and marks them. */
uintptr_t findWordInOccupiedZone(VacantZones *zones, uintptr_t *at, uintptr_t end);
/* Ends the round. Gives the address of memory that has appeared in a marked zone, or zero. */
uintptr_t findMemoryInMarkedZones(VacantZones *zones);

/* Appends the mapped ranges in rising order, as far as `highest` at least. Nothing if the map cannot be read. */
void readMemoryMap(Ranges *mapped, uintptr_t highest);
/* Whether the host can read the memory at the address, and it is not constant. True if in doubt. */
bool isHostData(uintptr_t address);

#endif
