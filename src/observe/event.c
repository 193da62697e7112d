#include "observe/event.h"

#include "support/status.h"

enum { MAX_READERS = 8, IDS_PER_BLOCK = 1 << 16 };

uint8_t readersInterest;
THREAD_LOCAL const void *routineCallSite;
static EventReader *readers[MAX_READERS];

static void announceFailureExit(void)
{
    emit(&(Event){.kind = EVENT_FAILURE_EXIT, .text = failureText()});
}

void addEventReader(EventReader *reader, Interest interest)
{
    for (size_t at = 0; at < MAX_READERS; at++) {
        EventReader *present = NULL;
        if (__atomic_compare_exchange_n(&readers[at], &present, reader, false, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST) ||
            present == reader)
            break;
    }
    onFailureExit(announceFailureExit);
    __atomic_fetch_or(&readersInterest, interest, __ATOMIC_RELEASE);
}

void emit(const Event *event)
{
    for (size_t at = 0; at < MAX_READERS && LOAD(readers[at]); at++)
        readers[at](event);
}

/* Each thread draws from a block of its own, so that threads share no counter. */
uint64_t newEventId(void)
{
    static uint64_t blocksTaken;
    static THREAD_LOCAL uint64_t lastId;
    if (lastId % IDS_PER_BLOCK == 0)
        lastId = FETCH_ADD(blocksTaken, 1) * IDS_PER_BLOCK;
    return ++lastId;
}

void beginSpan(Event *event)
{
    event->id = newEventId();
    event->isEnd = false;
    emit(event);
}

void endSpan(Event *event)
{
    event->isEnd = true;
    emit(event);
}
