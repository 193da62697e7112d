#include "twinsearch.h"

#include "elfview.h"

#include <fcntl.h>
#include <link.h>
#include <stdbool.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

/* How clang wraps each image. */
typedef struct {
    uint32_t magic, version;
    uint64_t size, entryOffset, entrySize;
} Container;

typedef struct {
    uint16_t imageKind, producer;
    uint32_t flags;
    uint64_t stringOffset, stringCount, imageOffset, imageSize;
} ContainerEntry;

typedef struct {
    ImageBytes gpuImage;
    ImageBytes twin;
} Search;

/* Section headers are not loaded, so they come from the file. */
static ImageBytes findOffloadSection(const struct dl_phdr_info *object)
{
    ImageBytes found = {0};
    int file = open(*object->dlpi_name ? object->dlpi_name : "/proc/self/exe", O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return found;
    struct stat status;
    void *bytes = fstat(file, &status) ? MAP_FAILED : mmap(NULL, status.st_size, PROT_READ, MAP_PRIVATE, file, 0);
    close(file);
    if (bytes == MAP_FAILED)
        return found;
    const Elf64_Shdr *section = elfSectionNamed(bytes, ".llvm.offloading");
    if (section && section->sh_flags & SHF_ALLOC)
        found = (ImageBytes){(const void *)(object->dlpi_addr + section->sh_addr), section->sh_size};
    munmap(bytes, status.st_size);
    return found;
}

static int searchObject(struct dl_phdr_info *object, size_t infoSize, void *argument)
{
    (void)infoSize;
    Search *search = argument;
    /* Names under /proc are images loaded from memory, whose descriptor may mean something else by now. */
    if (strncmp(object->dlpi_name, "/proc/", strlen("/proc/")) == 0)
        return false;
    ImageBytes section = findOffloadSection(object), twin = {0};
    bool holdsGpuImage = false;
    for (size_t offset = 0; offset + sizeof(Container) <= section.size; offset += 8) {
        const char *start = (const char *)section.bytes + offset;
        const Container *container = (const Container *)start;
        if (container->magic != 0xAD10FF10)
            continue;
        const ContainerEntry *entry = (const ContainerEntry *)(start + container->entryOffset);
        ImageBytes image = {start + entry->imageOffset, entry->imageSize};
        if (((const Elf64_Ehdr *)image.bytes)->e_machine == EM_X86_64)
            twin = image;
        else if (image.size >= search->gpuImage.size)
            holdsGpuImage |= memcmp(image.bytes, search->gpuImage.bytes, search->gpuImage.size) == 0;
    }
    if (holdsGpuImage)
        search->twin = twin;
    return holdsGpuImage;
}

ImageBytes findTwinImage(ImageBytes gpuImage)
{
    Search search = {.gpuImage = gpuImage};
    dl_iterate_phdr(searchObject, &search);
    return search.twin;
}
