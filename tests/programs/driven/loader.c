/* Opens builds of library.cpp. It is built both without OpenMP and with device code of its own.
 * usage: loader mix|reopen|race LIBRARY... */
#include <assert.h>
#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>

enum { MOST_LIBRARIES = 16, COUNT = 4 };

typedef struct {
    void *handle;
    int (*addOne)(int *values, int count);
    void (*enterData)(int *values, int count);
    void (*exitData)(int *values, int count);
} Library;

static Library openLibrary(const char *path)
{
    void *handle = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    if (!handle)
        fprintf(stderr, "%s\n", dlerror());
    assert(handle);
    return (Library){handle, dlsym(handle, "addOne"), dlsym(handle, "enterData"), dlsym(handle, "exitData")};
}

/* Data that the first library maps is the data that all the others see. */
static void mix(char **paths, int count)
{
    Library libraries[MOST_LIBRARIES];
    int values[COUNT] = {0};
    for (int i = 0; i < count; i++) {
        libraries[i] = openLibrary(paths[i]);
        if (i == 0)
            libraries[0].enterData(values, COUNT);
        libraries[i].addOne(values, COUNT);
    }
    for (int i = 0; i < count; i++)
        printf("called %d\n", libraries[i].addOne(values, COUNT));
#ifdef _OPENMP
#pragma omp target map(present, tofrom : values)
    values[0] = -values[0];
#endif
    assert(values[COUNT - 1] == 0);
    libraries[count - 1].exitData(values, COUNT);
    printf("values %d %d\n", values[0], values[COUNT - 1]);
}

/* A library may return at the address of another, and mapped data outlasts the library that mapped it. */
static void reopen(char **paths, int count)
{
    int values[COUNT] = {0}, rounds = 3 * count;
    for (int round = 0; round < rounds; round++) {
        Library library = openLibrary(paths[round % count]);
        if (round == 0)
            library.enterData(values, COUNT);
        printf("called %d\n", library.addOne(values, COUNT));
        assert(values[0] == 0);
        if (round == rounds - 1)
            library.exitData(values, COUNT);
        dlclose(library.handle);
    }
    assert(values[0] == rounds);
}

static void *openCallAndClose(void *path)
{
    for (int round = 0; round < 20; round++) {
        int values[COUNT] = {0};
        Library library = openLibrary(path);
        /* Another thread's construct may have kept the library loaded since the last round. */
        int first = library.addOne(values, COUNT);
        for (int call = 1; call < 10; call++) {
            int calls = library.addOne(values, COUNT);
            assert(first % 10 == 1 && calls == first + call && values[0] == call + 1);
        }
        dlclose(library.handle);
    }
    return NULL;
}

static void race(char **paths, int count)
{
    pthread_t threads[MOST_LIBRARIES];
    for (int i = 0; i < count; i++)
        pthread_create(&threads[i], NULL, openCallAndClose, paths[i]);
    for (int i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
}

int main(int argc, char **argv)
{
    assert(argc > 2 && argc - 2 <= MOST_LIBRARIES);
    (strcmp(argv[1], "mix") == 0 ? mix : strcmp(argv[1], "reopen") == 0 ? reopen : race)(argv + 2, argc - 2);
}
