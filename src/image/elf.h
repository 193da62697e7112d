/* Checked access to a device image's ELF file. */
#ifndef FERRY_IMAGE_ELF_H
#define FERRY_IMAGE_ELF_H

#include "support/status.h"

/* Makes sure that the headers, segments and sections lie inside the image. */
Status checkElf(FerryImage image, unsigned *machine);

/* The rest takes checked images. */

typedef struct {
    const char *name;
    const void *bytes; /* null if the file holds no value for it */
    size_t size;
} ElfObject;

typedef void ObjectVisitor(void *context, const ElfObject *object);
void forEachElfObject(FerryImage image, ObjectVisitor *visit, void *context);

/* The major version of the clang that made the image, or zero if it does not say. */
unsigned findClangVersion(FerryImage image);

#endif
