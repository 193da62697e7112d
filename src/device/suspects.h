/* The words in a device's copies that may be addresses. Most are parts of integers. They are kept until the answer
 * matters, which for most programs is never, and are then ruled out together. */
#ifndef FERRY_DEVICE_SUSPECTS_H
#define FERRY_DEVICE_SUSPECTS_H

#include "device/addresses.h"
#include "support/index.h"
#include "support/lock.h"

#define SUSPECT_PAGE (4 * KIB)
enum { RECENT_SUSPECT_BITS = 10 };

typedef struct {
    uintptr_t word;
    uintptr_t location; /* where it lay, on the host or the device; zero if that is not known */
    bool hasComeBack;
} Suspect;

typedef VECTOR(Suspect) SuspectList;

typedef struct {
    Lock lock;                                  /* guards the rest */
    SuspectList pages;                          /* one stands for all that point into its page */
    bool hasNews;                               /* there are pages or marked zones; atomic */
    uintptr_t recent[1 << RECENT_SUSPECT_BITS]; /* positions in `pages`, by a page's hash; they may be stale */
    VacantZones zones;
    /* Only if kernels can use host memory: each suspect that went up since the last kernel, under its location on the
     * device, until an attached pointer replaces it. */
    Index unattached;
    size_t unattachedCount; /* atomic */
    Ranges ownMemory;       /* the driver's memory that only Ferry uses */
} Suspects;

typedef struct {
    Range host;
    uintptr_t device; /* of the counterpart, if the suspects are to be kept as unattached too; otherwise zero */
    bool hasComeBack;
} ExaminedBytes;

/* False if there are too many to keep, and the caller must take them. */
bool addSuspects(Suspects *suspects, ExaminedBytes bytes);
void dropUnattachedSuspect(Suspects *suspects, uintptr_t device);

/* Those that the process may have mapped, apart from Ferry's own memory. `unexpected` gets the address of memory that
 * has appeared where words were passed over, or zero. The caller frees the vector. */
SuspectList takeSuspects(Suspects *suspects, uintptr_t *unexpected);
SuspectList takeUnattachedSuspects(Suspects *suspects);

/* The program never gets an address in such memory, so one in its data is a leftover in bytes that it has not set. */
void addOwnMemory(Suspects *suspects, Range memory);
void removeOwnMemory(Suspects *suspects, Range memory);

static inline Range pageAround(uintptr_t word)
{
    return (Range){word - word % SUSPECT_PAGE, word - word % SUSPECT_PAGE + SUSPECT_PAGE};
}

#endif
