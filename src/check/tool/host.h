/* Watching the host's own use of its copies.
 *
 * Bytes that the host should not read carry marks. A page that belongs wholly to a section on the heap or
 * in a global is closed. It is lent for each read, and its marks last until it is written. Other pages also
 * hold what system calls and other threads need, so they stay open, and the thread is single-stepped for a
 * stretch instead. When a stretch ends, the marks on open pages are forgotten, since nothing would see them
 * being overwritten. */
#ifndef FERRY_CHECK_HOST_H
#define FERRY_CHECK_HOST_H

#include "check/access.h"
#include "check/tool/tool.h"

#include <setjmp.h>

enum { MARK_NONE, MARK_STALE, MARK_UNWRITTEN };

/* marks.c; these need the checker's lock. A part lies within one page. */
void markChangedBytes(Range part, const uint8_t *device, const uint8_t *deviceBefore, bool mayClose);
/* Carries out the closings that markChangedBytes has gathered. */
void closeMarkedPages(void);
void markUnwrittenBytes(Range host, uintptr_t home);
/* Null if there are none, or if something unseen has written there. */
const uint8_t *currentMarks(Range part);
/* Good to the end of the page, even if that is closed. */
const uint8_t *readableHost(uintptr_t address);
/* Also opens the pages. */
void clearMarks(Range host);
/* The same for memory that is going away. Not for a signal handler. */
void releaseMarks(Range host);
/* For a system call, which fails on a closed page and may take any time. */
void openForGood(Range host);
void openPagesOf(Range host);
bool isHostPageClosed(uintptr_t address);
/* For a page that a transfer has opened, if some of its marks are left. */
void closeAgain(uintptr_t address);
/* Makes a closed page readable, if it has marks and its share is not used up. Any thread's write still faults. */
bool lendHostPage(uintptr_t address);
void endLoan(uintptr_t address);
bool hasOpenMarks(void);
void forgetAllMarks(void);
/* Reports a read of marked bytes, and clears what is written. */
void judgeHostAccess(const Access *access, uintptr_t instruction);
/* These three need no lock. */
void forgetOpenMarks(void);
bool mayHaveMarks(Range host);
uint64_t countOpenings(void);

/* steps.c */
extern Range libcCode;
extern bool hasMpi;
/* The first uses the dynamic loader, and so comes before any lock is taken. */
void prepareHostWatch(void);
void startHostWatch(void);
/* Where a fault in the checker's own reading of host memory goes. */
extern THREAD_LOCAL sigjmp_buf *faultEscape;
/* Stepping begins when the thread leaves the checker. */
void beginStretch(void);
/* Stops stepping and keeps the marks, for the runtime's own work. */
void suspendStretch(void);
void endStretch(void);
void pauseStepping(void);
void resumeStepping(void);

#endif
