/* The process's OpenMP devices. One is numbered when a registered image suits it, and starts on first
 * use. Numbers never change, so the devices that a later library brings come after the others. */
#ifndef FERRY_RUNTIME_TARGET_H
#define FERRY_RUNTIME_TARGET_H

#include "image/library.h"
#include "mapping/table.h"

enum { INITIAL_DEVICE = -1, INVALID_DEVICE = -2 };

/* A device with its data environment and its code. */
typedef struct {
    uint64_t currentLibrary; /* the device has started, and has the state of all libraries up to this serial */
    Index kernelsByKey;
    bool isStarted;
    Lock lock; /* guards changes to kernelsByKey, and the libraries' modules for this device */
    MappingTable table;
    Device device;
} Target;

extern Target *targets[MAX_DEVICES];

/* Also the host's device number. */
int countTargets(void);
/* A numbered device that may not have started. */
Target *peekTarget(int number);

Status prepareTarget(int64_t number, Target **target);

/* A device that is ready for use, or null for either of the host's numbers. */
static inline Status getTarget(int64_t number, Target **target)
{
    *target = (uint64_t)number < MAX_DEVICES ? LOAD(targets[number]) : NULL;
    if (LIKELY(*target && LOAD((*target)->currentLibrary) == LOAD(latestLibrary)))
        return FERRY_OK;
    return prepareTarget(number, target);
}

/* FERRY_NOT_FOUND, with the reasons, if none of the library's images suits the device. */
Status chooseImage(const Library *library, const Device *device, const Image **chosen);

/* Why countTargets is zero. */
const char *whyNoTargets(void);

#endif
