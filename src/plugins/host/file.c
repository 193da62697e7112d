#include "file.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/select.h>
#include <unistd.h>

static atomic_size_t filesStayingOpen;

/* Programs that use select() have only FD_SETSIZE, whatever the resource limit says. */
static size_t countUsableDescriptors(void)
{
    struct rlimit limit;
    return getrlimit(RLIMIT_NOFILE, &limit) == 0 ? minSize(limit.rlim_cur, FD_SETSIZE) : FD_SETSIZE;
}

/* It stays where it is if no number from `lowest` on is free. */
static int moveUp(int descriptor, int lowest)
{
    int moved = descriptor < lowest ? fcntl(descriptor, F_DUPFD_CLOEXEC, lowest) : -1;
    if (moved < 0)
        return descriptor;
    close(descriptor);
    return moved;
}

FerryStatus createImageFile(ImageFile *file)
{
    int descriptor = memfd_create("ferry-image", MFD_CLOEXEC);
    if (descriptor < 0)
        return core->fail(FERRY_FAILED, "cannot create a memory file for the image: %m");
    size_t usable = countUsableDescriptors(), share = usable / 8;
    size_t others = filesStayingOpen++;
    *file = (ImageFile){.isOpen = true, .staysOpen = others < share};
    if (!file->staysOpen)
        filesStayingOpen--;
    /* A program may have closed its standard streams and still write to them. And the path of a file that is closed
     * again should lead a debugger nowhere, rather than to whatever the program opens next. */
    file->descriptor = moveUp(descriptor, file->staysOpen ? STDERR_FILENO + 1 : (int)(usable - share));
    fstat(file->descriptor, &file->identity);
    return FERRY_OK;
}

FerryStatus writeAt(int descriptor, const void *bytes, size_t size, off_t offset)
{
    for (size_t done = 0; done < size;) {
        ssize_t written = pwrite(descriptor, (const char *)bytes + done, size - done, offset + (off_t)done);
        if (written < 0)
            return core->fail(FERRY_FAILED, "cannot copy the image to a memory file: %m");
        done += (size_t)written;
    }
    return FERRY_OK;
}

/* dlopen takes a path that it has seen before for the same library, and descriptor numbers are reused. So each path
 * spells a serial number in binary, with "./" for a one and "/" for a zero. It names the thread by number, because a
 * debugger would take /proc/self for itself, and because that lists no descriptors once the main thread has ended. */
FerryStatus nameImageFile(const ImageFile *file, char path[IMAGE_PATH_BYTES])
{
    static atomic_uint_fast64_t loads;
    char thread[32] = "";
    if (readlink("/proc/thread-self", thread, sizeof thread - 1) < 0)
        return core->fail(FERRY_FAILED, "the CPU device loads images through /proc/thread-self: %m");
    char *end = path + sprintf(path, "/proc/%s/fd/", thread);
    for (uint64_t serial = ++loads; serial; serial >>= 1)
        end = stpcpy(end, serial & 1 ? "./" : "/");
    sprintf(end, "%d", file->descriptor);
    return FERRY_OK;
}

void closeImageFile(ImageFile *file)
{
    if (!file->isOpen)
        return;
    /* The program may have closed every descriptor, and have a file of its own under this number. */
    struct stat now;
    if (fstat(file->descriptor, &now) == 0 && now.st_dev == file->identity.st_dev &&
        now.st_ino == file->identity.st_ino)
        close(file->descriptor);
    if (file->staysOpen)
        filesStayingOpen--;
    *file = (ImageFile){0};
}
