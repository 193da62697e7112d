/* Looks at the bytes that a copy moves. Call these without the session's lock. */
#ifndef FERRY_REPORT_CONTENTS_H
#define FERRY_REPORT_CONTENTS_H

#include "observe/event.h"

static inline uint64_t bytesOf(const Event *event)
{
    return event->size * maxSize(event->rows.count, 1);
}

/* A hash of every byte on the host's side of a copy or an entry. */
uint64_t hashHostSide(const Event *event);
/* The same of the device's side, which a GPU must send. If it refuses, as at exit, no hash will match. */
uint64_t hashDeviceSide(const Event *event);
/* Whether this thread is in hashDeviceSide, whose copies are not the program's. */
bool isReadingDevice(void);

/* For a device whose memory the host can address. */
bool areSidesEqual(const Event *copy);

#endif
