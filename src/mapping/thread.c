#include "mapping/thread.h"

#include "mapping/unlisted.h"

OffloadThreads offloadThreads;
THREAD_LOCAL OffloadThread *currentThread;
static pthread_key_t threadEndKey;

static void endThread(void *record)
{
    OffloadThread *thread = record;
    lock(&offloadThreads.lock);
    LIST_REMOVE(thread, amongThreads);
    STORE(offloadThreads.count, offloadThreads.count - 1);
    unlock(&offloadThreads.lock);
    if (thread->spareConstruct)
        destroyConstruct(thread->spareConstruct);
    free(thread);
    currentThread = NULL;
}

/* This lock is older than the tables', so they are repaired first, and still see the parent's count. */
static void forgetOtherThreads(Lock *guard)
{
    (void)guard;
    LIST_INIT(&offloadThreads.list);
    offloadThreads.count = currentThread != NULL;
    if (currentThread)
        LIST_INSERT_HEAD(&offloadThreads.list, currentThread, amongThreads);
}

__attribute__((constructor(102))) static void watchThreads(void)
{
    initLock(&offloadThreads.lock, RANK_THREADS, forgetOtherThreads);
    pthread_key_create(&threadEndKey, endThread);
}

OffloadThread *registerThread(void)
{
    currentThread = allocCacheLines(sizeof *currentThread);
    pthread_setspecific(threadEndKey, currentThread);
    lock(&offloadThreads.lock);
    LIST_INSERT_HEAD(&offloadThreads.list, currentThread, amongThreads);
    unsigned count = __atomic_add_fetch(&offloadThreads.count, 1, __ATOMIC_SEQ_CST); /* pairs with openLoanAlone */
    if (count == 2) {
        listItemsOf(LIST_NEXT(currentThread, amongThreads));
        indexEntries();
    }
    unlock(&offloadThreads.lock);
    return currentThread;
}
