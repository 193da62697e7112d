/* The strings that give a construct's place and an item's name, and the steps read from the latter. */
#include "fuzz.h"

#include "abi/maps.h"
#include "observe/source.h"

static void checkSpan(Span span, const char *text)
{
    bool isInText = span.begin >= text && span.begin + span.length <= text + strlen(text);
    INSIST(span.length > 0 && (isInText || strncmp(span.begin, "unknown", (size_t)span.length) == 0));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *text = copyInput(data, size, 1);
    SourcePlace places[] = {parseConstructPlace(text), parseItemPlace(text)};
    for (size_t at = 0; at < COUNT_OF(places); at++) {
        checkSpan(places[at].name, text);
        checkSpan(places[at].file, text);
    }
    static const uint64_t records[MAX_DIMENSIONS + 1][3] = {{1, 2, 960}, {1, 2, 96}, {1, 3, 8}, {0, 1, 8}};
    Section section;
    Range bounds;
    if (decodeSection(&(StridedItem){4096, 0, records, 4, text}, NULL, &section, &bounds) == FERRY_OK)
        INSIST(bounds.begin > 4096 && bounds.begin <= 4096 + 960 + 96 + 8);
    free(text);
    return 0;
}
