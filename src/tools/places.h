/* Where in the source an instruction or a directive is. For the `ferry` command; all texts stay valid. */
#ifndef FERRY_TOOLS_PLACES_H
#define FERRY_TOOLS_PLACES_H

#include "support/base.h"

/* What is unknown is null or zero. Pass texts through cleanText before they are shown. */
typedef struct {
    const char *file;
    unsigned line;
    unsigned column;
    const char *function; /* as its author would call it; null in the code that is outlined from a region */
} Place;

enum { PLACE_LIMIT = 32 };

/* The innermost inlined function first. Each later one is the call of the one before. */
typedef struct {
    size_t count;
    Place at[PLACE_LIMIT];
    Range code; /* of the outermost function, if that is in one piece */
} Places;

/* Of the instruction at an offset in an ELF file. There are none without -g. */
Places findPlaces(const char *modulePath, uint64_t offset);

/* What the runtime knows of a directive, or of a call of a routine. Each text may be null or empty. */
typedef struct {
    const char *place;      /* Construct's, encoded; see dialect/names.h */
    const char *kernelName; /* Construct's; flang tells a region's function and line only there */
    const char *modulePath;
    uint64_t offset; /* of the call of the runtime */
} Directive;

/* The file is null only if the directive was compiled without -g. Its function and line may be known even so. */
Place findDirective(const Directive *directive);

/* The path of a file that the compiler names as its command line did, such as that of an item's declaration. */
const char *locateSource(const Directive *directive, const char *file);

/* By the file's name. */
bool isFortranFile(const char *file);
bool isFixedFormFile(const char *file);
bool isHeaderFile(const char *file);
/* Whether it belongs to the compiler or the system, as libstdc++'s headers do. */
bool isSystemFile(const char *file);

#endif
