#ifndef FERRY_REPORT_CONTENTS_H
#define FERRY_REPORT_CONTENTS_H

#include "observe/event.h"

static inline uint64_t bytesOf(const Event *event)
{
    return event->size * maxSize(event->rows.count, 1);
}

/* A hash of every byte on the host's side of a copy. */
uint64_t hashContents(const Event *copy);

#endif
