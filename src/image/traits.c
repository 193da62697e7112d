#include "image/traits.h"

#include "image/elf.h"

#include <string.h>

/* The beginning of NAME_kernel_environment. Clang 23's is 8 bytes shorter, and has no slots. */
typedef struct {
    KernelConfiguration configuration;
    int32_t reductionSlots;
} KernelEnvironment;

enum { SHORT_ENVIRONMENT_SIZE = 40 };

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

static void visitObject(void *context, const ElfObject *object)
{
    ImageTraits *image = context;
    size_t length;
    if (!object->bytes)
        return;
    if ((length = lengthBefore(object->name, "_exec_mode"))) {
        *PUSH(image->byName) = (NamedTraits){object->name, length, {.mode = *(const uint8_t *)object->bytes}};
    } else if ((length = lengthBefore(object->name, "_kernel_environment")) && object->size >= SHORT_ENVIRONMENT_SIZE) {
        KernelEnvironment recorded;
        memcpy(&recorded, object->bytes, sizeof recorded);
        const KernelConfiguration *kernel = &recorded.configuration;
        bool isShort = object->size == SHORT_ENVIRONMENT_SIZE;
        image->isFromClang23 |= isShort;
        *PUSH(image->byName) =
            (NamedTraits){object->name,
                          length,
                          {kernel->mode, positiveOrZero(kernel->minThreads), positiveOrZero(kernel->maxThreads),
                           positiveOrZero(kernel->reductionBytes),
                           isShort ? 0 : positiveOrZero(recorded.reductionSlots), true, false}};
    }
}

static int compareNames(const void *left, const void *right)
{
    const NamedTraits *a = left;
    const NamedTraits *b = right;
    if (a->nameLength != b->nameLength)
        return a->nameLength < b->nameLength ? -1 : 1;
    return memcmp(a->name, b->name, a->nameLength);
}

/* A kernel may have both records, and the fuller one comes first. */
static int compareRecords(const void *left, const void *right)
{
    int order = compareNames(left, right);
    return order ? order
                 : ((const NamedTraits *)right)->traits.hasEnvironment -
                       ((const NamedTraits *)left)->traits.hasEnvironment;
}

void readImageTraits(FerryImage image, ImageTraits *traits)
{
    forEachElfObject(image, visitObject, traits);
    if (traits->byName.count)
        qsort(traits->byName.at, traits->byName.count, sizeof(NamedTraits), compareRecords);
}

KernelTraits findKernelTraits(const ImageTraits *traits, const char *kernelName)
{
    NamedTraits wanted = {.name = kernelName, .nameLength = strlen(kernelName)};
    const NamedTraits *found =
        traits->byName.count ? bsearch(&wanted, traits->byName.at, traits->byName.count, sizeof wanted, compareNames)
                             : NULL;
    while (found && found > traits->byName.at && compareNames(found - 1, found) == 0)
        found--;
    return found ? found->traits : (KernelTraits){.mode = MODE_BARE};
}
