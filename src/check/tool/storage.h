/* Device memory, and the states of its bytes. All of it needs the checker's lock. */
#ifndef FERRY_CHECK_STORAGE_H
#define FERRY_CHECK_STORAGE_H

#include "check/tool/tool.h"

/* Addresses are far apart and are not used again soon, so that a stray access names its block. */
uintptr_t takeStorage(size_t size);
void releaseStorage(uintptr_t home);

/* Gives a home to the pages of an image's variables; zero if there is no room. */
uintptr_t addImageStorage(Range variables);
void removeImageStorage(uintptr_t home);

/* Zero for an address that is not device memory. It needs no lock. */
uintptr_t homeOf(uintptr_t address);

/* The rest takes homes. */
void openSection(Range section);
void setStates(Range range, ByteState state);
/* After states on the page have been changed directly. */
void refreshFlags(uintptr_t page);
/* Nothing is known to be stale on a page that kernels have had unwatched. All pages are to be closed next. */
void resumeWatching(Range range);

void requestClosing(Range pages);
void requestClosingAll(void);
void takeClosings(Channel *channel);

#endif
