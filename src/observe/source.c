#include "observe/source.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { MAX_ENCODED_LENGTH = 1 << 16 };
const Span unknownSpan = {"unknown", sizeof "unknown" - 1};

static Span spanBetween(const char *begin, const char *end)
{
    return end > begin ? (Span){begin, (int)(end - begin)} : unknownSpan;
}

static bool endsLikeFortranFile(Span text)
{
    static const char *const endings[] = {".f90", ".f95", ".f03", ".f08", ".f18", ".f77", ".for", ".f", ".cuf"};
    for (size_t at = 0; at < COUNT_OF(endings); at++) {
        size_t length = strlen(endings[at]);
        if ((size_t)text.length > length && strncasecmp(text.begin + text.length - length, endings[at], length) == 0)
            return true;
    }
    return false;
}

/* ";first;second;line;column;;". A path may hold semicolons, so the fields around it are found
 * from the outside in. */
static SourcePlace parsePlace(const char *encoded, bool fileComesFirst)
{
    SourcePlace place = {unknownSpan, unknownSpan, 0, 0};
    size_t length = encoded ? strnlen(encoded, MAX_ENCODED_LENGTH) : 0;
    if (length == 0 || length == MAX_ENCODED_LENGTH)
        return place;
    if (encoded[0] != ';') { /* the plain name of a global variable */
        place.name = spanBetween(encoded, encoded + length);
        return place;
    }
    const char *first = encoded + 1;
    const char *marks[4];
    const char *end = encoded + length;
    for (size_t at = 0; at < COUNT_OF(marks); at++) {
        end = marks[at] = memrchr(first, ';', (size_t)(end - first));
        if (!end)
            return place;
    }
    const char *split =
        fileComesFirst ? memrchr(first, ';', (size_t)(end - first)) : memchr(first, ';', (size_t)(end - first));
    if (!split)
        return place;
    place.name = fileComesFirst ? spanBetween(split + 1, end) : spanBetween(first, split);
    place.file = fileComesFirst ? spanBetween(first, split) : spanBetween(split + 1, end);
    place.line = (unsigned)strtoul(marks[3] + 1, NULL, 10);
    place.column = (unsigned)strtoul(marks[2] + 1, NULL, 10);
    return place;
}

SourcePlace parseConstructPlace(const char *encoded)
{
    SourcePlace place = parsePlace(encoded, true);
    if (place.line == 0 || strncmp(encoded, ";FIRModule;", strlen(";FIRModule;")) == 0) /* flang's word for any file */
        place.file = unknownSpan;
    return place;
}

SourcePlace parseItemPlace(const char *encoded)
{
    /* flang puts the file first. The C expression "s.f" looks like one, but then the other field is a path. */
    SourcePlace place = parsePlace(encoded, true);
    bool isFlang = endsLikeFortranFile(place.file) && !memchr(place.name.begin, '.', (size_t)place.name.length);
    return isFlang ? place : parsePlace(encoded, false);
}

const char *survivingName(const char *encoded)
{
    Dl_info owner;
    return encoded && dladdr(encoded, &owner) ? encoded : NULL;
}
