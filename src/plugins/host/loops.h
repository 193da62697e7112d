/* A kernel's loops: the calls that stand in for libomp's. */
#ifndef FERRY_HOST_LOOPS_H
#define FERRY_HOST_LOOPS_H

#include "devicertl/schedule.h"
#include "region.h"

#define LOOP(Value, Step) \
    CALLER, int kind, int *hasLast, Value *lower, Value *upper, Step *stride, Step step, Step chunkSize

#define DECLARE_LOOP_CALLS(suffix, Value, Step)        \
    void beginLoop##suffix(LOOP(Value, Step));         \
    void beginDispatch##suffix(DISPATCH(Value, Step)); \
    int takeChunk##suffix(CHUNK(Value, Step));
FOR_EACH_LOOP_TYPE(DECLARE_LOOP_CALLS)
void endLoop(CALLER);

#endif
