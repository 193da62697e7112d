/* The process's OpenMP devices. One is numbered when a registered image suits it, and starts on first
 * use. Numbers never change, so the devices that a later library brings come after the others. */
#ifndef FERRY_RUNTIME_TARGET_H
#define FERRY_RUNTIME_TARGET_H

#include "image/library.h"
#include "mapping/table.h"

enum { INITIAL_DEVICE = -1, INVALID_DEVICE = -2, RECENT_KERNEL_BITS = 10 };

/* A device with its data environment and its code. */
typedef struct {
    uint64_t currentLibrary; /* the device has started, and has the state of all libraries up to this serial */
    bool allowsLoans;
    bool isStarted;
    bool isAnnounced;   /* the readers of events have been told of the start */
    bool hasDuplicates; /* some of the duplicates can change; see duplicates.h */
    Lock lock;          /* guards changes to the duplicates, the kernels, and the libraries' modules for this device */
    VECTOR(struct DuplicatedVariable *) duplicates;
    const struct Module *lastWriter;      /* whose kernels have run since the duplicates last agreed; null for none */
    struct KeptReduction *keptReduction;  /* made on first use; see reduction.c */
    const struct Module *unlistedModules; /* see hostcode.h */
    /* A kernel's record is recycled and never freed, so a stale one in recentKernels only has the wrong key. */
    Slab kernelRecords;
    const struct KeyedKernel *recentKernels[1 << RECENT_KERNEL_BITS];
    Index kernelsByKey;
    MappingTable table;
    Device device;
} Target;

extern Target *targets[MAX_DEVICES];

/* After a change to any of these. In unified memory most items have no entry, so trying a loan would be wasted. */
static inline void updateAllowsLoans(Target *target)
{
    STORE(target->allowsLoans, target->device.info.hostAddressable && options.shortcuts && !target->hasDuplicates &&
                                   !target->table.isUnified);
}

/* Also the host's device number. */
int countTargets(void);
/* Starts the plugin's driver, and numbers nothing. */
bool hasDevices(PluginKind kind);
/* A numbered device that may not have started. */
Target *peekTarget(int number);

/* The host has two: countTargets, and INITIAL_DEVICE. With offloading disabled, every device's number means it too. */
bool isHostNumber(int64_t number);

Status prepareTarget(int64_t number, Target **target);

/* A device that is ready for use, or null for the host. */
static inline Status getTarget(int64_t number, Target **target)
{
    *target = (uint64_t)number < MAX_DEVICES ? LOAD(targets[number]) : NULL;
    if (LIKELY(*target && LOAD((*target)->currentLibrary) == LOAD(latestLibrary)))
        return FERRY_OK;
    return prepareTarget(number, target);
}

/* FERRY_NOT_FOUND, with the reasons, if none of the library's images suits the device. */
Status chooseImage(const Library *library, const Device *device, const Image **chosen);

/* Counts the steps that this thread is in, in which a tool may call back into the runtime before a device is ready. */
extern THREAD_LOCAL unsigned preparationDepth;

/* Why countTargets is zero. */
const char *whyNoTargets(void);

#endif
