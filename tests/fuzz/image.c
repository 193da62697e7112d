/* A registered image: its container, its ELF file, its kernel records and the CPU plugin's checks. */
#include "fuzz.h"

#include "image/descriptor.h"
#include "image/elf.h"
#include "image/traits.h"
#include "plugins/host/object.h"

static const FerryCore calls = {.fail = fail};
const FerryCore *core = &calls;

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *bytes = copyInput(data, size, 0);
    RegisteredImage registered = {bytes, bytes + size, NULL, NULL};
    Contents contents = {0};
    INSIST(readDescriptor(&(Descriptor){1, &registered, NULL, NULL}, &contents) == FERRY_OK);
    const Image *image = contents.images.at;
    if (!image->whyUnusable) {
        uintptr_t begin = (uintptr_t)image->elf.bytes;
        INSIST(
            containsRange((Range){(uintptr_t)bytes, (uintptr_t)bytes + size}, (Range){begin, begin + image->elf.size}));
        ImageTraits traits = {0};
        readImageTraits(image->elf, &traits);
        findKernelTraits(&traits, "kernel");
        free(traits.byName.at);
        findClangVersion(image->elf);
        size_t commentSize;
        const char *comment = findElfSection(image->elf, ".comment", &commentSize);
        INSIST(!comment || liesInImage(image->elf, (uintptr_t)comment - begin, commentSize));
        readSharedObject(&image->elf, &(SharedObject){0});
    }
    freeContents(&contents);
    free(bytes);
    return 0;
}
