/* Whether the program could see or change a GPU's memory without asking Ferry, as through cuBLAS or MPI.
 *
 * It can if it holds the address of memory that kernels can reach. A kernel may keep an address anywhere and use it
 * later, so it does not matter which memory that is. The addresses of mappings that Ferry hands out are counted. All
 * others, such as those of omp_target_alloc, of another library, or that a kernel hands out, are found by examining
 * each word that goes to a device or comes back. Where kernels can use any host memory, a plain host pointer counts.
 *
 * Running ahead needs to know, so then every word is examined. Otherwise only a prefetch (see prefetch.h) does, and
 * words are examined for as long as that pays. */
#ifndef FERRY_DEVICE_EXPOSURE_H
#define FERRY_DEVICE_EXPOSURE_H

#include "device/suspects.h"
#include "observe/event.h"

struct Device;

/* A report estimates what running ahead would save. */
static inline bool isRunAheadConsidered(void)
{
    return options.runAhead || READERS_NEED(NEEDS_AVOIDABLE_WAITS);
}

/* These two may call the driver. The second is true if nothing ever has been, and every word has been examined. */
bool isAnythingExposed(struct Device *device);
bool isSurelyUnexposed(struct Device *device);
/* False once isSurelyUnexposed can never be true again. */
bool isWorthExamining(void);

/* The program has been given this address in a mapping's storage. */
void beginExposure(uintptr_t address);
/* The storage is being freed. */
void endExposure(Range storage);
/* Kernels may use memory that the program reaches too, and Ferry will not see that end. */
void exposeForGood(void);

/* Host memory that goes to the device, and that has come back. */
void examineUpload(struct Device *device, Range host, uintptr_t counterpart);
void examineDownload(struct Device *device, Range host);
/* The same for a kernel's argument that Ferry has not translated. Returns whether it may be an address. */
bool examineArgument(struct Device *device, uintptr_t word);
/* A host pointer that has gone up does no harm if it is attached before a kernel runs. So these two are called for each
 * attached pointer, with its device address, and before each kernel. */
void noteAttachedPointer(struct Device *device, uintptr_t location);
void judgeUnattachedPointers(struct Device *device);
/* A deep copy has just saved a copy and a wait. */
void allowMoreExamining(void);

/* True once, after a word has exposed memory for good. It may call the driver. */
bool takeCulprit(struct Device *device, Suspect *taken);

#endif
