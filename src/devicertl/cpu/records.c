/* Puts the records that a kernel's threads wrote side by side back into statements; see printing.h. */
#include "devicertl/cpu/records.h"

#include "devicertl/cpu/replay.h"

#include <stdlib.h>

static int compareRecords(const void *left, const void *right)
{
    const Record *a = *(const Record *const *)left, *b = *(const Record *const *)right;
    if (a->statement != b->statement)
        return a->statement < b->statement ? -1 : 1;
    return a < b ? -1 : a > b;
}

/* A thread that was ended between reserving a record and writing it leaves zeros. */
static size_t listRecords(const char *records, size_t size, const Record **list)
{
    size_t count = 0;
    for (size_t at = 0; at + sizeof(Record) <= size;) {
        const Record *record = (const Record *)(records + at);
        if (record->isWhole && record->size <= size - at - sizeof(Record))
            list[count++] = record;
        at += record->size || record->kind ? sizeOfRecord(record->size) : _Alignof(Record);
    }
    return count;
}

const char *printRecords(FILE *stream, const char *records, size_t size)
{
    const Record **list = (const Record **)calloc(size / sizeof(Record) + 1, sizeof *list);
    if (!list)
        return "host memory";
    size_t count = listRecords(records, size, list);
    qsort((void *)list, count, sizeof *list, compareRecords);
    const char *missing = NULL;
    for (size_t first = 0, at = 0; at < count && !missing; at++) {
        first = list[at]->statement == list[first]->statement ? first : at;
        if (list[at]->kind == RECORD_PRINTF)
            replayPrintf(stream, list[at]);
        else if (list[at]->kind == RECORD_END)
            missing = replayStatement(list + first, at + 1 - first);
    }
    free((void *)list);
    return missing;
}
