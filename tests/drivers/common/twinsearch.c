#include "twinsearch.h"

#include "calls.h"
#include "elfview.h"

#include <fcntl.h>
#include <link.h>
#include <stdbool.h>
#include <stdlib.h>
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

typedef struct {
    ImageBytes twin;
    bool holdsGpuImage;
} Contents;

static const char offloadSection[] = ".llvm.offloading";

/* Null bytes if the file cannot be read. */
static ImageBytes mapFile(const char *path)
{
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return (ImageBytes){0};
    struct stat status;
    void *bytes = fstat(file, &status) ? MAP_FAILED : mmap(NULL, status.st_size, PROT_READ, MAP_PRIVATE, file, 0);
    close(file);
    return bytes == MAP_FAILED ? (ImageBytes){0} : (ImageBytes){bytes, status.st_size};
}

/* Section headers are not loaded, so they come from the file. */
static ImageBytes findLoadedSection(const struct dl_phdr_info *object)
{
    ImageBytes found = {0}, file = mapFile(*object->dlpi_name ? object->dlpi_name : "/proc/self/exe");
    if (!file.bytes)
        return found;
    const Elf64_Shdr *section = elfSectionNamed(file.bytes, offloadSection);
    if (section && section->sh_flags & SHF_ALLOC)
        found = (ImageBytes){(const void *)(object->dlpi_addr + section->sh_addr), section->sh_size};
    munmap((void *)file.bytes, file.size);
    return found;
}

static Contents searchSection(ImageBytes section, ImageBytes gpuImage)
{
    Contents contents = {0};
    for (size_t offset = 0; offset + sizeof(Container) <= section.size; offset += 8) {
        const char *start = (const char *)section.bytes + offset;
        const Container *container = (const Container *)start;
        if (container->magic != 0xAD10FF10)
            continue;
        const ContainerEntry *entry = (const ContainerEntry *)(start + container->entryOffset);
        ImageBytes image = {start + entry->imageOffset, entry->imageSize};
        if (((const Elf64_Ehdr *)image.bytes)->e_machine == EM_X86_64)
            contents.twin = image;
        else if (image.size >= gpuImage.size)
            contents.holdsGpuImage |= memcmp(image.bytes, gpuImage.bytes, gpuImage.size) == 0;
    }
    return contents;
}

static int searchObject(struct dl_phdr_info *object, size_t infoSize, void *argument)
{
    (void)infoSize;
    Search *search = argument;
    /* Names under /proc are images loaded from memory, whose descriptor may mean something else by now. */
    if (strncmp(object->dlpi_name, "/proc/", strlen("/proc/")) == 0)
        return false;
    Contents contents = searchSection(findLoadedSection(object), search->gpuImage);
    if (contents.holdsGpuImage)
        search->twin = contents.twin;
    return contents.holdsGpuImage;
}

/* The file stays mapped, since the result points into it. */
static ImageBytes findTwinInFile(const char *path, ImageBytes gpuImage)
{
    ImageBytes file = mapFile(path), twin = {0};
    if (file.size < sizeof(Elf64_Ehdr) || memcmp(file.bytes, ELFMAG, SELFMAG) != 0)
        misuse("TEST_DRIVER_TWIN: cannot read %s as a program", path);
    const Elf64_Shdr *section = elfSectionNamed(file.bytes, offloadSection);
    if (section)
        twin =
            searchSection((ImageBytes){(const char *)file.bytes + section->sh_offset, section->sh_size}, gpuImage).twin;
    if (!twin.bytes)
        misuse("TEST_DRIVER_TWIN: %s has no x86-64 image", path);
    return twin;
}

ImageBytes findTwinImage(ImageBytes gpuImage)
{
    const char *cpuBuild = getenv("TEST_DRIVER_TWIN");
    if (cpuBuild)
        return findTwinInFile(cpuBuild, gpuImage);
    Search search = {.gpuImage = gpuImage};
    dl_iterate_phdr(searchObject, &search);
    return search.twin;
}
