/* The strings that give a construct's place and an item's name, and the subscripts read from the latter. */
#include "fuzz.h"

#include "dialect/csections.h"
#include "dialect/fortran.h"
#include "dialect/names.h"

static void checkSpan(Span span, const char *text)
{
    bool isInText = span.begin >= text && span.begin + span.length <= text + strlen(text);
    INSIST(span.length > 0 &&
           (isInText || strcmp(span.begin, "unknown") == 0 || strcmp(span.begin, "the main program") == 0));
}

static void readAsC(const char *name)
{
    static const uint64_t records[MAX_DIMENSIONS + 1][3] = {{1, 2, 960}, {1, 2, 96}, {1, 3, 8}, {0, 1, 8}};
    MapList list = {1,
                    (void *[]){(void *)4096},
                    (void *[]){(void *)records},
                    (int64_t[]){4},
                    (int64_t[]){TYPE_NON_CONTIGUOUS},
                    &name,
                    NULL};
    Section section;
    if (readNonContiguousItem(&list, 0, readListDialect(&list, (Dialect){RELEASES(22, 22), false}), &section) ==
        FERRY_OK)
        INSIST(section.from >= 4096 && section.from <= 4096 + 960 + 96 + 8);
    if (namesAStep(name) && readLostStep(&(ListItem){4096, 4096, 48, TYPE_TO, name}, &section) == FERRY_OK)
        INSIST(section.from == 4096 && section.elementSize > 0);
}

/* Four elements of a 4 by 5 array, from its sixth on. */
static void readAsFortran(const char *name)
{
    static const int64_t descriptor[] = {4096, 8, (int64_t)2 << 32, 1, 4, 8, 1, 5, 32};
    FortranItem read = {.item = &(ListItem){4096, 4096 + 5 * 8, 4 * 8, TYPE_TO, name}};
    readUndescribedSection(CLAUSE_OF_UPDATE, &read);
    if (readDescribedSection((const ArrayDescriptor *)descriptor, CLAUSE_OF_UPDATE, &read) == FERRY_OK)
        INSIST(read.item->begin >= 4096 && read.item->begin < 4096 + 20 * 8);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *text = copyInput(data, size, 1);
    SourcePlace places[] = {parseConstructPlace(text), parseItemPlace(text)};
    for (size_t at = 0; at < COUNT_OF(places); at++) {
        checkSpan(places[at].name, text);
        checkSpan(places[at].file, text);
    }
    readAsC(text);
    readAsFortran(text);
    free(text);
    return 0;
}
