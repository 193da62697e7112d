/* The trace records of what a thread is doing on a device, and their times.
 *
 * An activity is one construct, or one call of a routine that copies. It is traced whole or not at all, and its records
 * are published together after its last callback: TAU reads them as a group, and Score-P frees its own data for the
 * activity when it reads the last. */
#ifndef FERRY_READERS_OMPTACTIVITY_H
#define FERRY_READERS_OMPTACTIVITY_H

#include "observe/event.h"
#include "readers/ompttypes.h"

typedef struct Activity Activity;

/* Once, before the rest. */
void prepareActivities(void);

/* Both give null if the event's construct or routine is not traced. */
Activity *beginActivity(const Event *event);
Activity *findActivity(const Event *event);
/* Gives the records their times, once the device has finished. */
void finishActivity(Activity *activity);
void publishActivity(Activity *activity);
/* So that a tool that flushes in a construct's last callback gets its kernel and copies. */
void publishFinishedRecords(void);

bool tracesMaps(const Activity *activity);

/* Call these after the callback for the same event. The second takes over the arrays, and needs tracesMaps. */
void traceTarget(Activity *activity, const TargetRecord *target);
void traceMap(Activity *activity, const MapRecord *map);
void traceKernel(Activity *activity, uint64_t targetId, uint64_t id, unsigned requestedTeams);
void traceCopy(Activity *activity, const Event *copy, uint64_t targetId, const OperationRecord *operation);
/* For any other operation, inside an activity or not, after its last callback. */
void traceInstant(const Event *event, uint64_t targetId, const OperationRecord *operation);

/* Call these before any callback for the same event. */
void timeLaunch(Activity *activity, const Event *launch);
void timeQueue(Activity *activity, const Event *event);
/* Returns whether the copy was a routine's last, which has finished the activity. */
bool timeEndOfCopy(Activity *activity);

#endif
