/* The attached pointers inside one entry. Copies must not carry them across: the host keeps its
 * pointer and the device keeps its own. */
#ifndef FERRY_MAPPING_ATTACHMENTS_H
#define FERRY_MAPPING_ATTACHMENTS_H

#include "mapping/entry.h"
#include "support/lock.h"
#include "support/memory.h"

typedef struct {
    uintptr_t host;  /* where the pointer is */
    uintptr_t value; /* what the device's copy of it holds */
    size_t count;    /* OpenACC's attachment counter */
} AttachedPointer;

typedef VECTOR(AttachedPointer) AttachedPointers;

typedef struct Attachments {
    /* Constructs that have recorded a value, and those of them that have seen it reach the device. The second is
     * atomic, and is raised without the lock. */
    unsigned writersBegun;
    unsigned writersDone;
    uint64_t firstWords; /* see attachedWordsOf; atomic */
    size_t pageCount;
    /* Sorted, and one list per page of the entry, so that inserting in any order moves little. */
    AttachedPointers pages[];
} Attachments;

#define OTHER_ATTACHMENTS ((uint64_t)1 << 63)

/* A bit for each of the entry's first 63 words that is an attached pointer, and one more if there are others. Needs no
 * lock. */
static inline uint64_t attachedWordsOf(const Mapping *mapping)
{
    const Attachments *attachments = attachmentsOf(mapping);
    return attachments ? LOAD(attachments->firstWords) : 0;
}

/* Guards the entry's attachments. The caller has a pin. */
Lock *attachmentLock(const Mapping *mapping);

/* The caller holds the lock. With `mayAdd` false, null if the pointer is not attached. A new record
 * has `isNew` set and no value yet. */
AttachedPointer *findAttachment(EntryDetails *entry, uintptr_t host, bool mayAdd, bool *isNew);

/* The caller holds the lock. */
void removeAttachment(EntryDetails *entry, const AttachedPointer *record);

/* Takes the lock, and replaces `found` with the attached pointers that overlap the range, in order. */
void gatherAttachments(const Mapping *mapping, Range host, AttachedPointers *found);

void freeAttachments(Attachments *attachments);

#endif
