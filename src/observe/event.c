#include "observe/event.h"

#include "support/status.h"

enum { MAX_READERS = 8 };

bool hasEventReaders;
static EventReader *readers[MAX_READERS];

static void announceFailureExit(void)
{
    emit(&(Event){.kind = EVENT_FAILURE_EXIT, .text = failureText()});
}

void addEventReader(EventReader *reader)
{
    for (size_t at = 0; at < MAX_READERS; at++) {
        EventReader *present = NULL;
        if (__atomic_compare_exchange_n(&readers[at], &present, reader, false, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST) ||
            present == reader)
            break;
    }
    onFailureExit(announceFailureExit);
    STORE(hasEventReaders, true);
}

void emit(const Event *event)
{
    for (size_t at = 0; at < MAX_READERS && LOAD(readers[at]); at++)
        readers[at](event);
}

void beginSpan(Event *event)
{
    static uint64_t lastId;
    event->id = FETCH_ADD(lastId, 1) + 1;
    event->isEnd = false;
    emit(event);
}

void endSpan(Event *event)
{
    event->isEnd = true;
    emit(event);
}
