#include "dialect/names.h"

#include "support/loaded.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_ENCODED_LENGTH = 1 << 16 };
const Span unknownSpan = {"unknown", sizeof "unknown" - 1};

static Span spanBetween(const char *begin, const char *end)
{
    return end > begin ? (Span){begin, (int)(end - begin)} : unknownSpan;
}

Span nameOfGccSymbol(const char *symbol)
{
    if (strncmp(symbol, "MAIN__", strlen("MAIN__")) == 0)
        return (Span){"the main program", sizeof "the main program" - 1};
    const char *mark = strncmp(symbol, "__", 2) == 0 ? strstr(symbol, "_MOD_") : NULL;
    const char *name = mark ? mark + strlen("_MOD_") : symbol, *outlined = strstr(name, "._omp_fn.");
    return spanBetween(name, outlined ? outlined : name + strlen(name));
}

/* ";first;second;line;column;note;". A path may hold semicolons, so the fields around it are found
 * from the outside in. */
static SourcePlace parsePlace(const char *encoded, bool fileComesFirst)
{
    SourcePlace place = {unknownSpan, unknownSpan, 0, 0, {"", 0}};
    size_t length = encoded ? strnlen(encoded, MAX_ENCODED_LENGTH) : 0;
    if (length == 0 || length == MAX_ENCODED_LENGTH)
        return place;
    if (encoded[0] != ';') { /* the plain name of a global variable */
        place.name = nameOfGccSymbol(encoded);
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
    place.note = (Span){marks[1] + 1, (int)(marks[0] - marks[1] - 1)};
    return place;
}

SourcePlace parseConstructPlace(const char *encoded)
{
    SourcePlace place = parsePlace(encoded, true);
    if (place.line == 0 || strncmp(encoded, ";FIRModule;", strlen(";FIRModule;")) == 0) /* flang's word for any file */
        place.file = unknownSpan;
    return place;
}

/* __omp_offloading_DEVICE_FILE_FUNCTION_lLINE, and sometimes _COUNT. */
SourcePlace parseKernelName(const char *name)
{
    int prefixLength = 0;
    if (name)
        sscanf(name, "__omp_offloading_%*[0-9a-f]_%*[0-9a-f]_%n", &prefixLength);
    const char *mark = NULL;
    for (const char *next = prefixLength ? strstr(name + prefixLength, "_l") : NULL; next;
         next = strstr(next + 1, "_l"))
        mark = next;
    if (!mark)
        return (SourcePlace){unknownSpan, unknownSpan, 0, 0, {"", 0}};
    return (SourcePlace){
        spanBetween(name + prefixLength, mark), unknownSpan, (unsigned)strtoul(mark + 2, NULL, 10), 0, {"", 0}};
}

static bool isFortranDesignator(Span text)
{
    int depth = 0;
    for (const char *at = text.begin; at < text.begin + text.length; at++) {
        if (depth == 0 && !isalnum((unsigned char)*at) && !strchr("_%$(", *at))
            return false;
        depth += (*at == '(') - (*at == ')');
    }
    return true;
}

/* flang writes the file and then the variable, and clang the other way round. A path is no Fortran variable. */
static bool isFlangsOrder(SourcePlace place)
{
    size_t length = (size_t)place.file.length;
    return (memchr(place.file.begin, '.', length) || memchr(place.file.begin, '/', length)) &&
           isFortranDesignator(place.name);
}

bool isFlangName(const char *encoded)
{
    return isFlangsOrder(parsePlace(encoded, true));
}

SourcePlace parseItemPlace(const char *encoded)
{
    SourcePlace place = parsePlace(encoded, true);
    return isFlangsOrder(place) ? place : parsePlace(encoded, false);
}

Span variableOfItem(Span item)
{
    int length = item.length;
    const char *brackets = length && item.begin[length - 1] == ')' ? "()" : "[]";
    for (int depth = 0; length > 0 && (depth > 0 || item.begin[length - 1] == brackets[1]); length--)
        depth += (item.begin[length - 1] == brackets[1]) - (item.begin[length - 1] == brackets[0]);
    return length ? (Span){item.begin, length} : item;
}

bool isNameless(const char *encoded)
{
    if (encoded && !strstr(encoded, ";unknown;")) /* far quicker than parsing */
        return false;
    Span name = itemName(encoded);
    return name.length == unknownSpan.length && memcmp(name.begin, unknownSpan.begin, (size_t)name.length) == 0;
}

bool namesDescriptorOf(const char *descriptor, const char *data)
{
    SourcePlace named = parseItemPlace(descriptor), nameless = parseItemPlace(data);
    return !isNameless(descriptor) && isFlangName(data) && named.line == nameless.line &&
           named.column == nameless.column && named.file.length == nameless.file.length &&
           memcmp(named.file.begin, nameless.file.begin, (size_t)named.file.length) == 0;
}

bool isTemporaryName(const char *encoded)
{
    return strcmp(parseItemPlace(encoded).note.begin, TEMPORARY_NOTE ";") == 0;
}

bool isImplicitName(const char *encoded)
{
    return strcmp(parseItemPlace(encoded).note.begin, IMPLICIT_NOTE ";") == 0;
}

bool isFirstprivateName(const char *encoded)
{
    return strcmp(parseItemPlace(encoded).note.begin, "firstprivate;") == 0;
}

const char *survivingName(const char *encoded)
{
    LoadedObject owner;
    return encoded && findLoadedObject((uintptr_t)encoded, &owner) ? encoded : NULL;
}
