#include "image.h"

#include "device.h"
#include "support/cubin.h"

#include <stdlib.h>

/* From sm_100 on, and for all in CUDA 13, a cubin has this ELF ABI version, with another layout of e_flags. */
enum { NEWER_ABI = 8 };
/* Code for a target such as sm_90a says so by one of these: CUDA 12 by a flag, and CUDA 13 by an attribute. */
enum { OLDER_SPECIFIC_FLAG = 0x800, NEWER_SPECIFIC_FLAG = 0x8, ATTRIBUTE_SPECIFIC = 9 };

typedef enum { THIS_GPU, LATER_IN_GENERATION, ANY_LATER } Reach;

typedef struct {
    int number;
    Reach reach;
} Architecture;

static Architecture readCubinsArchitecture(const FerryImage *image)
{
    const Elf64_Ehdr *header = image->bytes;
    bool isNewer = header->e_ident[EI_ABIVERSION] >= NEWER_ABI;
    bool isSpecific = (header->e_flags & (isNewer ? NEWER_SPECIFIC_FLAG : OLDER_SPECIFIC_FLAG)) != 0;
    for (CubinAttributes each = openCubinAttributes(*image, ".nv.compat"); readCubinAttribute(&each);)
        isSpecific |= each.kind == ATTRIBUTE_SPECIFIC && each.value;
    return (Architecture){(uint8_t)(isNewer ? header->e_flags >> 8 : header->e_flags),
                          isSpecific ? THIS_GPU : LATER_IN_GENERATION};
}

/* The number is zero if the text names none. */
static Architecture readTextsArchitecture(const FerryImage *image)
{
    static const char directive[] = "\n.target sm_";
    const char *end = (const char *)image->bytes + image->size;
    const char *found = memmem(image->bytes, image->size, directive, strlen(directive));
    char name[8] = "", *suffix;
    if (found)
        memcpy(name, found + strlen(directive), minSize(sizeof name - 1, (size_t)(end - found) - strlen(directive)));
    int number = (int)strtol(name, &suffix, 10);
    return (Architecture){number, *suffix == 'a' ? THIS_GPU : *suffix == 'f' ? LATER_IN_GENERATION : ANY_LATER};
}

FerryStatus checkImage(int ordinal, const FerryImage *image)
{
    bool isText = image->size < SELFMAG || memcmp(image->bytes, ELFMAG, SELFMAG) != 0;
    if (!isText && ((const Elf64_Ehdr *)image->bytes)->e_machine != EM_CUDA)
        return core->fail(FERRY_UNSUPPORTED, "the image is not for an NVIDIA GPU");
    Architecture built = isText ? readTextsArchitecture(image) : readCubinsArchitecture(image);
    int present;
    RETURN_IF_FAILED(readArchitecture(ordinal, &present));
    bool isInReach =
        built.reach == ANY_LATER || (built.reach == LATER_IN_GENERATION && built.number / 10 == present / 10);
    if (built.number == present || (built.number > 0 && built.number < present && isInReach))
        return FERRY_OK;
    return core->fail(FERRY_UNSUPPORTED,
                      "the image is for sm_%d%s, but the GPU is sm_%d; build with --offload-arch=sm_%d", built.number,
                      built.reach == THIS_GPU ? "a" : "", present, present);
}
