/* Registers a changed copy of its own device image, which ends at an unreadable page, and runs a region.
 * usage: damaged_image PERMILLE_KEPT [OFFSET HEX_BYTES] */
#include "check.h"

#include <sys/mman.h>
#include <unistd.h>

typedef struct {
    char *begin, *end;
    void *entriesBegin, *entriesEnd;
} Image;

typedef struct {
    int32_t imageCount;
    Image *images;
    void *entriesBegin, *entriesEnd;
} Descriptor;

static Descriptor *descriptor;

/* These two take the calls that the compiler generated. */
void __tgt_register_lib(Descriptor *original)
{
    descriptor = original;
}

void __tgt_unregister_lib(Descriptor *original)
{
    (void)original;
}

static char *copyBeforeGuardPage(const char *bytes, size_t size)
{
    size_t page = getpagesize(), room = (size / page + 1) * page;
    char *area = mmap(NULL, room + page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(area != MAP_FAILED && !mprotect(area + room, page, PROT_NONE));
    return memcpy(area + room - (size + 7) / 8 * 8, bytes, size);
}

int main(int argc, char **argv)
{
    static Image image;
    static Descriptor changed;
    CHECK(argc >= 2 && descriptor && descriptor->imageCount == 1 && dlsym(RTLD_NEXT, "ferry_version"));
    image = descriptor->images[0];
    size_t size = (image.end - image.begin) * atoi(argv[1]) / 1000;
    image.begin = copyBeforeGuardPage(image.begin, size);
    image.end = image.begin + size;
    for (size_t i = 0; argc == 4 && argv[3][2 * i]; i++)
        CHECK(sscanf(argv[3] + 2 * i, "%2hhx", (unsigned char *)image.begin + atoi(argv[2]) + i) == 1);

    changed = *descriptor;
    changed.images = &image;
    ((void (*)(Descriptor *))dlsym(RTLD_NEXT, "__tgt_register_lib"))(&changed);
    puts(runsOnDevice(0) ? "device" : "host");
}
