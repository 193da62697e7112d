/* The advice is worked out once, just before the command ends, so what it allocates simply stays. */
#ifndef FERRY_REPORT_KEEP_H
#define FERRY_REPORT_KEEP_H

#include "support/memory.h"
#include "tools/text.h"

#include <string.h>

/* Zeroed. */
void *keepMemory(size_t size);
#define KEEP_NEW(Type) ((Type *)keepMemory(sizeof(Type)))

/* The place of a value in a table for the whole process. It is null at first. Keys begin with a word of their user's.
 */
void **keptValue(const char *format, ...) PRINTF_LIKE(1);

/* The same in every process. */
uint64_t hashText(const char *text, uint64_t seed);

/* Either may be null. */
static inline bool isSameText(const char *first, const char *second)
{
    return first && second ? strcmp(first, second) == 0 : first == second;
}

typedef VECTOR(const char *) Texts;

bool hasText(const Texts *texts, const char *text);
/* Unless it is there. */
void addText(Texts *texts, const char *text);
/* The order in which a process met its variables may differ from rank to rank, and the advice must not. */
void sortTexts(const Texts *texts);
/* The last two are joined by `lastSeparator`, and the others by ", ". */
const char *joinTexts(const Texts *texts, const char *lastSeparator);

#endif
