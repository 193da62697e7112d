#include "support/loaded.h"

#include <link.h>

typedef struct {
    LoadedObjectVisitor *visit;
    void *context;
} Search;

typedef struct {
    uintptr_t address;
    LoadedObject *found;
} AddressSearch;

static int describeAndVisit(struct dl_phdr_info *info, size_t size, void *context)
{
    (void)size;
    const Search *search = context;
    bool isProgram = !*info->dlpi_name;
    LoadedObject object = {.path = isProgram ? "/proc/self/exe" : info->dlpi_name,
                           .isProgram = isProgram,
                           .bias = info->dlpi_addr,
                           .extent = {UINTPTR_MAX, 0},
                           .headers = info->dlpi_phdr,
                           .headerCount = info->dlpi_phnum};
    for (const Elf64_Phdr *header = object.headers; header < object.headers + object.headerCount; header++) {
        if (header->p_type == PT_LOAD) {
            Range segment = segmentRange(&object, header);
            object.extent.begin = minSize(object.extent.begin, segment.begin);
            object.extent.end = maxSize(object.extent.end, segment.end);
        }
    }
    return search->visit(search->context, &object);
}

bool searchLoadedObjects(LoadedObjectVisitor *visit, void *context)
{
    return dl_iterate_phdr(describeAndVisit, &(Search){visit, context});
}

static bool keepIfItHoldsAddress(void *context, const LoadedObject *object)
{
    const AddressSearch *search = context;
    for (const Elf64_Phdr *header = object->headers; header < object->headers + object->headerCount; header++) {
        Range segment = segmentRange(object, header);
        if (header->p_type == PT_LOAD && segment.begin <= search->address && search->address < segment.end) {
            *search->found = *object;
            search->found->segment = segment;
            search->found->isWritable = (header->p_flags & PF_W) != 0;
            return true;
        }
    }
    return false;
}

bool findLoadedObject(uintptr_t address, LoadedObject *found)
{
    *found = (LoadedObject){0};
    return searchLoadedObjects(keepIfItHoldsAddress, &(AddressSearch){address, found});
}

bool isConstantData(uintptr_t address)
{
    LoadedObject owner;
    if (!findLoadedObject(address, &owner))
        return false;
    /* Constants that hold addresses are writable only until the loader has relocated them. */
    for (const Elf64_Phdr *header = owner.headers; header < owner.headers + owner.headerCount; header++)
        if (header->p_type == PT_GNU_RELRO &&
            containsRange(segmentRange(&owner, header), (Range){address, address + 1}))
            return true;
    return !owner.isWritable;
}
