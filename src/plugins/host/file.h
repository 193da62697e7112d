/* The memory file from which the dynamic loader reads a copy of an image. */
#ifndef FERRY_HOST_FILE_H
#define FERRY_HOST_FILE_H

#include "host.h"

#include <sys/stat.h>

enum { IMAGE_PATH_BYTES = 192 };

/* All zeros is a closed one. */
typedef struct {
    bool isOpen;
    /* So that a sanitizer, or a debugger that attaches later, can read the image's symbols. The loader does not
     * need it, so only a share of the descriptors that the process may have is spent on that. */
    bool staysOpen;
    int descriptor;
    struct stat identity;
} ImageFile;

FerryStatus createImageFile(ImageFile *file);
FerryStatus writeAt(int descriptor, const void *bytes, size_t size, off_t offset);
/* A path that no other image has had. */
FerryStatus nameImageFile(const ImageFile *file, char path[IMAGE_PATH_BYTES]);
void closeImageFile(ImageFile *file);

#endif
