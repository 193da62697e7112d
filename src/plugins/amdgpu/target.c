/* Whether a GPU can run a code object. */
#include "metadata.h"
#include "module.h"

#include <stdio.h>
#include <string.h>

/* Each feature has two bits in e_flags. Below FEATURE_OFF, the code runs in either mode. */
enum { FEATURE_OFF = 2, FEATURE_ON = 3, FEATURE_MASK = 3 };

static const struct {
    const char *name;
    int shift;
    const char *advice[2]; /* for turning it off, and on */
} features[] = {
    {"sramecc", 10, {"", ""}},
    {"xnack", 8, {"; HSA_XNACK=0 may change that", "; HSA_XNACK=1 may change that"}},
};

static FerryStatus checkFeatures(const Metadata *metadata, const char *target)
{
    for (size_t i = 0; i < sizeof features / sizeof *features; i++) {
        uint32_t setting = metadata->flags >> features[i].shift & FEATURE_MASK;
        char needed[16];
        snprintf(needed, sizeof needed, ":%s%c", features[i].name, setting == FEATURE_ON ? '+' : '-');
        if (setting >= FEATURE_OFF && !strstr(target, needed))
            return core->fail(FERRY_UNSUPPORTED, "the image is for %s%s, and the GPU is %s%s", metadata->processor,
                              needed, target, features[i].advice[setting == FEATURE_ON]);
    }
    return FERRY_OK;
}

static FerryStatus checkTarget(const Metadata *metadata, const FerryDevice *device)
{
    size_t length = strlen(metadata->processor);
    for (int i = 0; i < device->targetCount; i++) {
        const char *target = device->targets[i];
        if (strcspn(target, ":") == length && memcmp(target, metadata->processor, length) == 0)
            return checkFeatures(metadata, target);
    }
    const char *own = device->info.architecture;
    return core->fail(FERRY_UNSUPPORTED, "the image is for %s, and the GPU is %s; build with --offload-arch=%.*s",
                      metadata->processor, own, (int)strcspn(own, ":"), own);
}

/* Teams are sized in the GPU's own wavefronts, and generic mode sets a whole one aside. */
static FerryStatus checkWavefronts(const Metadata *metadata, const FerryDevice *device)
{
    for (size_t i = 0; i < metadata->kernelCount; i++)
        if (metadata->kernels[i].wavefrontSize != device->info.warpSize)
            return core->fail(FERRY_UNSUPPORTED, "the image is for wavefronts of %u threads, and the GPU's have %u",
                              metadata->kernels[i].wavefrontSize, device->info.warpSize);
    return FERRY_OK;
}

FerryStatus checkImage(int ordinal, const FerryImage *image)
{
    Metadata metadata;
    FerryStatus status = readMetadata(image, &metadata);
    if (status == FERRY_OK)
        status = checkTarget(&metadata, &devices[ordinal]);
    if (status == FERRY_OK)
        status = checkWavefronts(&metadata, &devices[ordinal]);
    if (status == FERRY_OK)
        status = checkCodeObjectVersion(metadata.version);
    freeMetadata(&metadata);
    return status;
}
