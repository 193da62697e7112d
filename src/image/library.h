/* The programs and shared libraries that have registered device code. */
#ifndef FERRY_IMAGE_LIBRARY_H
#define FERRY_IMAGE_LIBRARY_H

#include "dialect/dialect.h"

#include <sys/queue.h>

typedef struct Library {
    const Descriptor *descriptor;
    Contents contents;
    char *path;   /* as the dynamic loader knows it; empty for the program itself */
    Range extent; /* of its code and data in memory */
    Dialect dialect;
    char *whyUnusable; /* null if its descriptor is sound and its compiler is known */
    uint64_t serial;   /* counts registrations from 1 */
    /* These are for GCC's code, which has no descriptor and is never unloaded. */
    bool isHostCode;
    bool needsTwin;      /* see FerryHostCode */
    bool listsVariables; /* otherwise any of its variables may be `declare target` */
    Range commons;       /* if it has OpenMP regions, spans its common blocks; see gcc/commons.h */
    bool isRegistered;
    bool hasExitMarker;
    bool outlivesProcess; /* exit has begun, so its memory is there to the end */
    unsigned references;
    struct Module *modules[MAX_DEVICES]; /* by device number; see runtime/module.h */
    TAILQ_ENTRY(Library) inOrder;
} Library;

/* A library that cannot be closed until it is let go. */
typedef struct {
    Library *library;
    void *handle;
} HeldLibrary;

/* These two run under the dynamic loader's lock, so they wait for nothing that could need it. */
Library *registerLibrary(const Descriptor *descriptor, uint64_t requirements);
/* Null if the descriptor is unknown. Says whether the library's memory is about to go; if so it is no
 * longer listed. The caller ends with dropLibrary. */
Library *unregisterLibrary(const Descriptor *descriptor, bool *isClosing);
void dropLibrary(Library *library);

/* Takes a library from allocZeroed, with its contents, path and extent. */
void registerHostCode(Library *library);

/* The serial of the latest registration. */
extern uint64_t latestLibrary;
/* This thread has registered a shared library, and so may still be in one of its constructors. */
extern THREAD_LOCAL bool hasOpenedLibrary;

/* Holds the first library whose serial is above `serial`. False if there is none. */
bool holdNextLibrary(uint64_t serial, HeldLibrary *held);
bool holdLibraryOfKernel(const void *key, HeldLibrary *held);
void letGo(HeldLibrary *held);

/* The head of the list, for a child of fork() to walk while it has one thread. */
Library *firstLibraryInChild(void);

/* Call this once the library is in use, to tell a dlclose from an exit that is not the main thread's. */
void watchForExit(Library *library);

/* The library's path, or the program's name. */
const char *libraryName(const Library *library);

/* Of the library that holds the address. If none does, gives FERRY_NOT_FOUND and a dialect that rules nothing out. */
Status findDialect(const void *address, Dialect *dialect);

#endif
