/* The time slice of a thread that runs nowait regions. */
#ifndef FERRY_HOST_SLICE_H
#define FERRY_HOST_SLICE_H

/* Host threads spin in `taskwait` without yielding, so on busy cores the thread that they wait for gets its turn only
 * when their slice ends, milliseconds later. From Linux 6.12, a thread with a shorter slice goes first. Its share of
 * the processor stays the same. */
void shortenTimeSlice(void);

#endif
