/* Checked access to ELF files: device images, and the files of the host's code. */
#ifndef FERRY_SUPPORT_ELF_H
#define FERRY_SUPPORT_ELF_H

#include "support/status.h"

#include <elf.h>

/* Makes sure that the headers, segments and sections lie inside the image. */
Status checkElf(FerryImage image, unsigned *machine);

static inline bool liesInImage(FerryImage image, uint64_t offset, uint64_t size)
{
    return offset <= image.size && size <= image.size - offset;
}

/* The functions below take only images that checkElf has passed. Names and bytes point into the image. */

typedef struct {
    const char *name;
    uint64_t address; /* before loading */
    size_t size;
    unsigned type;    /* STT_FUNC, STT_OBJECT, ... */
    unsigned section; /* SHN_UNDEF if another file defines it */
    bool isDynamic;   /* from .dynsym, so .symtab may list it too */
    uint32_t number;  /* its position in its table */
    bool isLocal;
} ElfSymbol;

typedef void SymbolVisitor(void *context, const ElfSymbol *symbol);
void forEachElfSymbol(FerryImage image, SymbolVisitor *visit, void *context);
/* A name lasts only for its visit. A file that cannot be read has no symbols. */
void forEachSymbolInFile(const char *path, SymbolVisitor *visit, void *context);

/* Whether a GPU image's code or data may refer to the symbol. True if in doubt. */
bool mayUseElfSymbol(FerryImage image, const ElfSymbol *symbol);

/* A symbol that has a size and is no function. */
typedef struct {
    const char *name;
    const void *bytes; /* null if the file holds no value for it */
    size_t size;
} ElfObject;

typedef void ObjectVisitor(void *context, const ElfObject *object);
void forEachElfObject(FerryImage image, ObjectVisitor *visit, void *context);

/* The contents of the named section, which need not end in a zero. Null, with a size of 0, if the file holds none. */
const char *findElfSection(FerryImage image, const char *name, size_t *size);

/* The same section's place in memory, before loading. Empty if there is none. */
Range locateElfSection(FerryImage image, const char *name);

/* The image lasts only for its visit. A file that cannot be read, or is damaged, gets none. */
typedef void ElfFileVisitor(void *context, FerryImage image);
void visitElfFile(const char *path, ElfFileVisitor *visit, void *context);

#endif
