#include "dialect/kernels.h"

#include "support/elf.h"

#include <string.h>

/* The beginning of the variable NAME_kernel_environment. The short one of clang 23 has no slots. */
typedef struct {
    KernelConfiguration configuration;
    int32_t reductionSlots;
} KernelEnvironment;

enum { SHORT_ENVIRONMENT_SIZE = 40, LONG_ENVIRONMENT_SIZE = 48 };

/* Up to clang 22, and from 23 on. */
const EnvironmentLayout environmentLayouts[] = {{16, 8}, {LARGEST_ENVIRONMENT, 0}};

const char *const deviceEnvironmentNames[] = {"__omp_rtl_device_environment", "omptarget_device_environment"};

static uint32_t positiveOrZero(int32_t value)
{
    return value > 0 ? (uint32_t)value : 0;
}

/* Zero if the name ends otherwise. */
static size_t lengthBefore(const char *name, const char *ending)
{
    size_t length = strlen(name);
    return length > strlen(ending) && strcmp(name + length - strlen(ending), ending) == 0 ? length - strlen(ending) : 0;
}

static bool isKnownSize(size_t size)
{
    return size == SHORT_ENVIRONMENT_SIZE || size == LONG_ENVIRONMENT_SIZE;
}

static KernelTraits readKernelEnvironment(const ElfObject *object)
{
    if (!isKnownSize(object->size))
        return (KernelTraits){0};
    KernelEnvironment recorded;
    memcpy(&recorded, object->bytes, sizeof recorded);
    const KernelConfiguration *kernel = &recorded.configuration;
    bool isShort = object->size == SHORT_ENVIRONMENT_SIZE;
    return (KernelTraits){.mode = kernel->mode,
                          .minThreads = positiveOrZero(kernel->minThreads),
                          .maxThreads = positiveOrZero(kernel->maxThreads),
                          .reductionBytes = positiveOrZero(kernel->reductionBytes),
                          .reductionSlots = isShort ? 0 : positiveOrZero(recorded.reductionSlots),
                          .takesEnvironment = ANSWER_YES,
                          .environmentLayout = isShort};
}

static void addRecord(void *context, const ElfObject *object)
{
    KernelRecords *records = context;
    size_t modeLength = lengthBefore(object->name, "_exec_mode");
    size_t environmentLength = lengthBefore(object->name, "_kernel_environment");
    if (object->bytes && modeLength)
        *PUSH(*records) = (KernelRecord){object->name, modeLength, 0, {.mode = *(const uint8_t *)object->bytes}};
    else if (object->bytes && environmentLength)
        *PUSH(*records) = (KernelRecord){object->name, environmentLength, object->size, readKernelEnvironment(object)};
}

static int compareNames(const void *left, const void *right)
{
    const KernelRecord *a = left;
    const KernelRecord *b = right;
    if (a->nameLength != b->nameLength)
        return a->nameLength < b->nameLength ? -1 : 1;
    return memcmp(a->name, b->name, a->nameLength);
}

void readKernelRecords(FerryImage image, KernelRecords *records)
{
    forEachElfObject(image, addRecord, records);
    if (records->count)
        qsort(records->at, records->count, sizeof(KernelRecord), compareNames);
}

static void narrowReleases(void *context, const ElfObject *object)
{
    Releases *releases = context;
    if (lengthBefore(object->name, "_kernel_environment") && isKnownSize(object->size))
        *releases &= object->size == SHORT_ENVIRONMENT_SIZE
                         ? WRITES_SHORT_KERNEL_ENVIRONMENT
                         : PASSES_LAUNCH_ENVIRONMENT & (Releases)~WRITES_SHORT_KERNEL_ENVIRONMENT;
}

Releases releasesOfKernelRecords(FerryImage image)
{
    Releases releases = ANY_RELEASE;
    forEachElfObject(image, narrowReleases, &releases);
    return releases;
}

/* AMD's own compiler has further modes, whose kernels would skip iterations on any grid but the one that it expects. */
static Status checkRecord(const KernelRecord *record)
{
    KernelMode mode = record->traits.mode;
    if (record->environmentSize && !isKnownSize(record->environmentSize))
        fail(FERRY_UNSUPPORTED, "a kernel environment of %zu bytes is not supported", record->environmentSize);
    else if (mode > MODE_GENERIC_SPMD && mode != MODE_SPMD_NO_LOOP)
        fail(FERRY_UNSUPPORTED, "execution mode %u is not supported", (unsigned)mode);
    else
        return FERRY_OK;
    return addAdvice(FERRY_UNSUPPORTED, "build the program with LLVM's own clang %d to %d, or flang %d", OLDEST_RELEASE,
                     NEWEST_RELEASE, FLANG_RELEASE);
}

Status findKernelTraits(const KernelRecords *records, Dialect dialect, const char *kernelName, KernelTraits *traits)
{
    KernelRecord wanted = {.name = kernelName, .nameLength = strlen(kernelName)};
    const KernelRecord *record =
        records->count ? bsearch(&wanted, records->at, records->count, sizeof wanted, compareNames) : NULL;
    *traits = (KernelTraits){.mode = MODE_BARE, .mayBeFortran = dialect.mayBeFlang};
    if (!record) {
        traits->takesEnvironment = hasHabit(dialect.releases, PASSES_LAUNCH_ENVIRONMENT);
        return FERRY_OK;
    }
    while (record > records->at && compareNames(record - 1, &wanted) == 0)
        record--;
    /* A kernel may have both kinds of record. The environment is fuller, but only the other may say "no loop". */
    bool hasNoLoop = false;
    for (; record < records->at + records->count && compareNames(record, &wanted) == 0; record++) {
        TRY(checkRecord(record));
        hasNoLoop |= record->traits.mode == MODE_SPMD_NO_LOOP;
        if (traits->takesEnvironment != ANSWER_YES)
            *traits = record->traits;
    }
    traits->mayBeFortran = dialect.mayBeFlang;
    if (hasNoLoop)
        traits->mode = MODE_SPMD_NO_LOOP;
    return FERRY_OK;
}
