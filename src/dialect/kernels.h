/* What the compiler recorded about the kernels of an image. */
#ifndef FERRY_DIALECT_KERNELS_H
#define FERRY_DIALECT_KERNELS_H

#include "devicertl/environment.h"
#include "dialect/dialect.h"

/* A launch environment is all zeros, apart from its pointer to the reduction's buffer. */
typedef struct {
    uint8_t size;
    uint8_t bufferOffset;
} EnvironmentLayout;

enum { ENVIRONMENT_LAYOUT_COUNT = 2, LARGEST_ENVIRONMENT = 32 };
extern const EnvironmentLayout environmentLayouts[ENVIRONMENT_LAYOUT_COUNT];

/* A number that is zero was not recorded. A CPU kernel has only takesEnvironment and mayBeFortran. */
typedef struct {
    KernelMode mode;
    uint32_t minThreads;
    uint32_t maxThreads;
    uint32_t reductionBytes; /* per slot of a teams reduction's buffer */
    uint32_t reductionSlots; /* zero: one per team */
    Answer takesEnvironment;
    uint8_t environmentLayout; /* a position in environmentLayouts */
    bool mayBeFortran;
    bool hasOwnRuntime; /* it was built with Ferry's device runtime */
} KernelTraits;

typedef struct {
    const char *name; /* the kernel's, not terminated */
    size_t nameLength;
    size_t environmentSize; /* zero for a record of the mode alone */
    KernelTraits traits;
} KernelRecord;

typedef VECTOR(KernelRecord) KernelRecords;

/* These two are for a GPU's image. */
void readKernelRecords(FerryImage image, KernelRecords *records);
Releases releasesOfKernelRecords(FerryImage image);

/* A kernel without a record is bare. Fails for a mode or a record that Ferry does not know. */
Status findKernelTraits(const KernelRecords *records, Dialect dialect, const char *kernelName, KernelTraits *traits);

/* The variable that tells a GPU's device runtime where it is, under each of its names. */
extern const char *const deviceEnvironmentNames[2];

/* Clang 14 to 16 have only the first four fields. */
typedef struct {
    uint32_t debugKind;
    uint32_t deviceCount;
    uint32_t deviceNumber;
    uint32_t sharedBytes;
    uint64_t clockHertz;
    uint64_t indirectCalls;
    uint64_t indirectCallCount;
    uint64_t residentWarps;
} DeviceEnvironment;

#endif
