/* Writing a finding to the journal: begin it, fill in the rest, write it. There is one at a time, under the checker's
 * lock. All of this works in a signal handler. */
#ifndef FERRY_CHECK_FINDINGS_H
#define FERRY_CHECK_FINDINGS_H

#include "check/tool/buffers.h"

/* Whether the same has been asked before. `ferry check` folds repeats by their lines; this keeps the journal short. */
bool isRepeat(Cause cause, const char *name, uintptr_t where);

/* The name, or the buffer, may be null. */
CheckFinding *beginFinding(Cause cause, const char *name);
CheckFinding *beginFindingOn(Cause cause, const Buffer *buffer);
SavedSite saveSite(Site site);
void saveText(char saved[NAME_BYTES], const char *text);
/* Its stack, and the running region. */
void setFault(CheckFinding *finding, const Fault *fault);
void writeFinding(void);

static inline void setOffset(CheckFinding *finding, int64_t offset)
{
    finding->hasOffset = true;
    finding->offset = offset;
}

#endif
