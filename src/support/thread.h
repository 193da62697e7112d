/* Threads of Ferry's own that work in the background. */
#ifndef FERRY_SUPPORT_THREAD_H
#define FERRY_SUPPORT_THREAD_H

#include <pthread.h>
#include <signal.h>
#include <stdbool.h>

/* It is detached, and takes none of the program's signals. False if it could not start. Zero stack bytes are the
 * default. */
static inline bool startServiceThreadWith(void *(*run)(void *argument), void *argument, size_t stackBytes)
{
    pthread_attr_t attributes;
    sigset_t allSignals;
    sigfillset(&allSignals);
    pthread_attr_init(&attributes);
    pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
    pthread_attr_setsigmask_np(&attributes, &allSignals);
    if (stackBytes)
        pthread_attr_setstacksize(&attributes, stackBytes);
    pthread_t thread;
    int error = pthread_create(&thread, &attributes, run, argument);
    pthread_attr_destroy(&attributes);
    return error == 0;
}

static inline bool startServiceThread(void *(*run)(void *unused))
{
    return startServiceThreadWith(run, NULL, 0);
}

#endif
