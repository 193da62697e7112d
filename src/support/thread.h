/* Threads of Ferry's own that work in the background. */
#ifndef FERRY_SUPPORT_THREAD_H
#define FERRY_SUPPORT_THREAD_H

#include <pthread.h>
#include <signal.h>
#include <stdbool.h>

/* It is detached, and takes none of the program's signals. False if it could not start. */
static inline bool startServiceThread(void *(*run)(void *unused))
{
    pthread_attr_t attributes;
    sigset_t allSignals;
    sigfillset(&allSignals);
    pthread_attr_init(&attributes);
    pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
    pthread_attr_setsigmask_np(&attributes, &allSignals);
    pthread_t thread;
    int error = pthread_create(&thread, &attributes, run, NULL);
    pthread_attr_destroy(&attributes);
    return error == 0;
}

#endif
