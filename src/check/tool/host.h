/* Watching the host's use of original list items.
 *
 * A host byte that should not be read carries a mark. Reads of marked bytes are caught in one of two ways:
 * - A page that holds nothing but one list item, on the heap or in a global, is closed (PROT_NONE). Each read faults,
 *   is checked, and has the page opened for that one instruction. The marks last until the page is written.
 * - Any other page also holds what system calls and other threads need, so it stays open, and the thread is
 *   single-stepped for a limited number of instructions: a stretch. When a stretch ends, the marks on open pages
 *   are forgotten, since nothing would see them being overwritten. */
#ifndef FERRY_CHECK_HOST_H
#define FERRY_CHECK_HOST_H

#include "check/access.h"
#include "check/tool/tool.h"

#include <setjmp.h>
#include <signal.h>

/* Stale: a kernel has changed the device's copy. Unwritten: copied back from device bytes that nothing had written. */
enum { MARK_NONE, MARK_STALE, MARK_UNWRITTEN };

/* marks.c; these need the checker's lock. A part lies within one page. */
/* Marks the host bytes that differ from what a kernel has just put in their place on the device. */
void markChangedBytes(Range part, const uint8_t *device, const uint8_t *deviceBefore, bool mayClose);
/* Carries out the closings that the marking has gathered. */
void closeMarkedPages(void);
/* Marks the bytes that have just come from unwritten ones at `home`. */
void markUnwrittenBytes(Range part, uintptr_t home, bool mayClose);
/* A bit for each byte that has such a mark. There are at most 64. */
uint64_t findUnwrittenOnHost(Range host);
/* The part's marks. Null if it has none, or if an unwatched write has changed a marked byte. */
const uint8_t *currentMarks(Range part);
/* Where the checker can read host bytes, up to the end of their page: a closed page's are in its snapshot. */
const uint8_t *readableHost(uintptr_t address);
/* Also opens the pages. */
void clearMarks(Range host);
/* The same for memory that is going away. Not for a signal handler. */
void releaseMarks(Range host);
/* Opens pages and never closes them again. A system call fails on a closed page, and may use it at any later time. */
void openPermanently(Range host);
/* The same for one open page, which need not have marks yet. */
void neverClose(uintptr_t address);
void openPagesOf(Range host);
/* So that the next access to each is judged, whether it has marks or not. */
void closeUnmarkedPages(Range host);
bool isHostPageClosed(uintptr_t address);
/* Closes a page that a transfer has opened, if some of its marks are left. */
void closeAgain(uintptr_t address);
/* Makes a closed page readable, if it has marks and its allowance of reads is not used up. A write still faults. */
bool openForOneRead(uintptr_t address);
void closeAfterRead(uintptr_t address);
bool hasOpenMarks(void);
void forgetAllMarks(void);
/* Reports a read of stale bytes, and clears what is written. */
void judgeHostAccess(const Access *access, uintptr_t instruction);
/* These three need no lock. */
void forgetOpenMarks(void);
bool mayHaveMarks(Range host);
uint64_t countOpenings(void);

/* syscalls.c. None needs the checker's lock. */
typedef enum { SYSTEM_READS, SYSTEM_WRITES } SystemUse;
/* Before the operating system, or another process, is given the bytes. A read of stale ones is reported. */
void openForSystem(Range host, SystemUse use, uintptr_t caller);
/* For arguments that may be addresses, of objects whose size is unknown. */
void openArguments(const long *arguments, size_t count, size_t reach);
#define SMALL_OBJECT_BYTES (16 * KIB)
#define OPEN_FOR_SYSTEM_CALL(...) \
    openArguments((long[]){__VA_ARGS__}, COUNT_OF(((long[]){__VA_ARGS__})), SMALL_OBJECT_BYTES)

/* signals.c */
/* Installs the checker's handler for SIGSEGV or SIGTRAP. From then on, the program's own is only recorded. */
void keepSignal(int number, void (*handler)(int, siginfo_t *, void *));
/* For a signal that is not the checker's: does what the program has asked for. */
void passOnSignal(int number, siginfo_t *info, void *context);

/* uncovered.c */
/* Calls the dynamic loader, so no lock may be held. */
bool isMpiLinked(void);
/* With the checker's lock. Null unless the thread is inside a routine of MPI. */
const char *findMpiRoutineOnStack(void);

/* steps.c */
extern Range libcCode, libompCode;
extern bool hasMpi;
/* Whether it is libomp's or libgomp's. */
bool isHostRuntime(uintptr_t instruction);
/* Calls the dynamic loader, so no lock may be held. */
void prepareHostWatch(void);
void startHostWatch(void);
/* Where a fault in the checker's own reading of host memory goes. */
extern THREAD_LOCAL sigjmp_buf *faultEscape;
/* snapshots.c. Copies host bytes, on closed pages too. False if the program has unmapped them. */
bool tryToReadHost(void *to, Range host);
/* Stepping begins when the thread leaves the checker. */
void beginStretch(void);
/* Stops stepping while the runtime is at work, and keeps the marks. */
void suspendStretch(void);
void endStretch(void);
/* Around the checker's own code. */
void pauseStepping(void);
void resumeStepping(void);
/* Around a long call whose accesses the checker knows without stepping through it. */
void beginSkippedCall(void);
void endSkippedCall(void);

#endif
