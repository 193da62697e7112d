/* A mapping table over a stand-in device, and short ways to run constructs on it. */
#ifndef TESTS_UNIT_FIXTURE_H
#define TESTS_UNIT_FIXTURE_H

#include "mapping/rules.h"

#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>
#undef fail /* cmocka's macro hides the runtime's function */

/* A queued device does nothing until it is waited for, as a GPU may. */
typedef enum { DEVICE_IMMEDIATE, DEVICE_QUEUED } DeviceStyle;

typedef struct {
    size_t allocations;
    size_t liveBytes;
    size_t byteLimit; /* zero is no limit */
    size_t uploads;
    size_t downloads;
    size_t waits;
    void (*afterNextDownload)(void); /* runs once, when that copy has arrived on a queued device */
    void (*duringRelease)(void);
} DeviceCounts;

extern DeviceCounts deviceCounts;
/* Of the constructs that follow. createTable resets it to clang's. */
extern GccTraits nextTraits;

/* Also resets the options and the counts. The table lasts as long as the process, as locks must. */
MappingTable *createTable(DeviceStyle style);

/* Registers a test for both styles; its state is a fresh table. */
int setUpImmediate(void **state);
int setUpQueued(void **state);
#define ON_BOTH_DEVICES(test)                                 \
    {#test " (immediate)", test, setUpImmediate, NULL, NULL}, \
    {                                                         \
        #test " (queued)", test, setUpQueued, NULL, NULL      \
    }

typedef struct {
    void *begin;
    size_t size;
    uint32_t flags;
    void *pointer; /* if not null, the address of a pointer to attach to this item */
} Clause;

#define WHOLE(variable, flags) {&(variable), sizeof(variable), flags, NULL}
#define CLAUSES(...) (Clause[]){__VA_ARGS__}, COUNT_OF(((Clause[]){__VA_ARGS__}))
#define MAP_TOFROM (MAP_TO | MAP_FROM)

Construct *describeConstruct(MappingTable *table, ConstructKind kind, const Clause *clauses, size_t count);
void closeConstruct(Construct *construct);

/* A data directive. */
Status runDirective(MappingTable *table, ConstructKind kind, const Clause *clauses, size_t count);

/* The two halves of a region. In between, the test plays the kernel. */
Construct *beginRegion(MappingTable *table, const Clause *clauses, size_t count);
Status endRegion(Construct *construct);
/* Ends a region that ran on a loan, which was recalled. */
Status endRecalledRegion(MappingTable *table, const Clause *clauses, size_t count);

/* Null if the address is not mapped. */
void *onDevice(MappingTable *table, const void *host);

/* Seeded, so that a failure repeats. */
static inline size_t randomBelow(uint64_t *seed, size_t limit)
{
    *seed = *seed * 6364136223846793005ULL + 1442695040888963407ULL;
    return (*seed >> 33) % limit;
}

/* Inside a region: the counterpart of its item at that position. */
static inline void *counterpartOf(const Construct *construct, size_t position)
{
    const MapItem *item = &construct->items.at[position];
    return (void *)(item->begin + useOf(construct, item)->offset);
}

#endif
