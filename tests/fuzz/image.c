/* A registered image: its container, its ELF file, its kernel records and the CPU plugin's checks. */
#include "fuzz.h"

#include "dialect/kernels.h"
#include "dialect/registration.h"
#include "plugins/host/object.h"
#include "support/elf.h"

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
        Dialect dialect;
        if (settleDialect(&contents, "", &dialect) == FERRY_OK)
            INSIST(dialect.releases && !(dialect.releases & ~ANY_RELEASE));
        KernelRecords records = {0};
        readKernelRecords(image->elf, &records);
        findKernelTraits(&records, dialect, "kernel", &(KernelTraits){0});
        free(records.at);
        readSharedObject(&image->elf, &(SharedObject){0});
    }
    freeContents(&contents);
    free(bytes);
    return 0;
}
