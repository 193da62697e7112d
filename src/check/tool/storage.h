/* Device memory, and the states of its bytes. All of it needs the checker's lock. */
#ifndef FERRY_CHECK_STORAGE_H
#define FERRY_CHECK_STORAGE_H

#include "check/tool/tool.h"

/* Returns a device address. They are far apart and are not used again soon, so a stray access shows which was meant.
 * But fresh memory is slow, so with `mayReuse` in both calls, released storage may serve the next request of its size.
 */
uintptr_t takeStorage(size_t size, bool mayReuse);
void releaseStorage(uintptr_t home, bool mayReuse);
/* The bytes that were taken with it, of which those before and after it are no other buffer's. */
Range surroundingsOf(uintptr_t home);

/* Gives a home to the pages of an image's variables; zero if there is no room. See isAtHostAddresses for the flag. */
uintptr_t addImageStorage(Range variables, bool isNamedByHome);
bool isImageStorage(uintptr_t home);
void removeImageStorage(uintptr_t home);

/* Zero for an address that is not device memory. It needs no lock. */
uintptr_t homeOf(uintptr_t address);

/* The rest takes homes; see shared.h. */
void fillAsUnwritten(Range buffer);
void setStates(Range range, ByteState state);
/* Bytes that were copied from unwritten ones are unwritten too. They are told by POISON twice in a row, since one word
 * of random data may look like it. */
void markCopiedPoison(Range range);
/* While a receive is under way. Afterwards the bytes are as they were, as far as POISON tells. */
void beginAwaiting(Range range);
void endAwaiting(Range range);
/* Works out the page's flags again, after its states have been changed directly. */
void refreshFlags(uintptr_t page);
/* Forgets what was stale on pages that were open to kernels, which may have written it. The caller closes all next. */
void resumeWatching(Range range);

/* The device process closes these pages before its next request. */
void requestClosing(Range pages);
void requestClosingAll(void);
void takeClosings(Channel *channel);

#endif
